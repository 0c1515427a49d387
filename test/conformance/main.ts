// Checks the product against other people's schemas, test cases and policies, which are not part of this repository.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import odrlEvaluation from './odrl-evaluation.js';
import odrlReading from './odrl-reading.js';
import uai from './uai.js';
import uimPolicies from './uim-policies.js';
import uimService from './uim-service.js';
import uimSigning from './uim-signing.js';

const [dataDir] = process.argv.slice(2);
if (!dataDir || !['odrl', 'uim', 'uai'].every((folder) => existsSync(join(dataDir, folder)))) {
  console.error('Usage: npm run conformance -- DIR, where DIR holds the folders odrl/, uim/ and uai/.');
  process.exit(2);
}

for (const suite of [uimSigning, uimPolicies, uimService, odrlReading, odrlEvaluation, uai]) {
  for (const { title, passed, total, notes, failures } of await suite(dataDir)) {
    console.log(`${failures.length || !total ? 'FAIL' : 'ok  '} ${title}: ${passed} of ${total}`);
    for (const note of notes) console.log(`       ${note}`);
    for (const failure of failures) console.log(`     ! ${failure}`);
    if (failures.length || !total) process.exitCode = 1;
  }
}
