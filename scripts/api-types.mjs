// Writes the console's API types from the server's OpenAPI document. With --check, fails if they are out of date.
import { readFileSync, writeFileSync } from 'node:fs';
import openapiTS, { astToString, COMMENT_HEADER } from 'openapi-typescript';
import { Authority } from '../test/support/authority.ts';

const TARGET = 'console/src/api/schema.d.ts';

const authority = await Authority.start();
const document = await authority.must('GET', '/openapi.json').finally(() => authority.stop());
const types = COMMENT_HEADER + astToString(await openapiTS(document));

if (!process.argv.includes('--check')) writeFileSync(TARGET, types);
else if (readFileSync(TARGET, 'utf8') !== types) {
  console.error(`${TARGET} is out of date. Run \`npm run api-types\`.`);
  process.exitCode = 1;
}
