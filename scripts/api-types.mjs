// Writes the API types from the server's OpenAPI document. With --check, fails if they are out of date.
import { readFileSync, writeFileSync } from 'node:fs';
import openapiTS, { astToString, COMMENT_HEADER } from 'openapi-typescript';
import { Authority } from '../test/support/authority.ts';

const authority = await Authority.start();
const document = await authority.must('GET', '/openapi.json').finally(() => authority.stop());
const kinds = document.paths['/v1/records'].get.parameters.find(({ name }) => name === 'kind').schema.enum;
const files = {
  // Not a .d.ts, which tsc would leave out of dist although other declarations there import it.
  'src/sdk/api/schema.ts': COMMENT_HEADER + astToString(await openapiTS(document)),
  'console/src/api/record-kinds.json': `${JSON.stringify(kinds, null, 2)}\n`,
};

for (const [file, text] of Object.entries(files)) {
  if (!process.argv.includes('--check')) writeFileSync(file, text);
  else if (readFileSync(file, 'utf8') !== text) {
    console.error(`${file} is out of date. Run \`npm run api-types\`.`);
    process.exitCode = 1;
  }
}
