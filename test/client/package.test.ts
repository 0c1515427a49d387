import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import ts from 'typescript';
import { execute, USER } from './support.js';

const SUBPATHS = ['agent', 'guard', 'odrl'];
const { dependencies } = JSON.parse(readFileSync('package.json', 'utf8'));

const moduleOf = (source) => `data:text/javascript,${encodeURIComponent(source)}`;

test.each(SUBPATHS)('pat-authority/%s imports only dependencies, and no framework or database', async (subpath) => {
  const hooks = `import { writeSync } from 'node:fs';
    export function resolve(name, context, next) {
      if (/\\/src\\/(sdk|lib|domain)\\//.test(context.parentURL)) writeSync(1, name + '\\n');
      return next(name, context);
    }`;
  const script = `(await import('node:module')).register(${JSON.stringify(moduleOf(hooks))});
    await import('pat-authority/${subpath}');`;
  const { code, stdout } = await execute(process.execPath, ['--input-type=module', '-e', script], { cwd: USER });
  const names = stdout.trim().split('\n');
  const packages = new Set(names.flatMap((name) => /^(?!\.|node:)(@[^/]+\/)?[^/]+/.exec(name)?.[0] ?? []));
  expect([code, packages.size > 0]).toEqual([0, true]);
  expect(
    [...packages].filter((name) => !(name in dependencies) || /nest|fastify|typeorm|^pg$|pglite/.test(name)),
  ).toEqual([]);
  expect(names.filter((name) => /^(\.\.\/){2,}(platform|store|server|cli)\//.test(name))).toEqual([]);
});

describe('types', () => {
  const STRICT = { strict: true, module: ts.ModuleKind.NodeNext, target: ts.ScriptTarget.ES2023 };
  let project;

  function faultsIn(files, options) {
    const program = ts.createProgram(
      files.map((file) => join(project, file)),
      { ...STRICT, noEmit: true, ...options },
    );
    return ts
      .getPreEmitDiagnostics(program)
      .map(({ file, messageText }) => `${file?.fileName}: ${ts.flattenDiagnosticMessageText(messageText, '\n')}`);
  }

  function install(...names) {
    for (const name of names)
      symlinkSync(resolve('node_modules', name), join(project, 'node_modules', name), 'junction');
  }

  // Outside the repository, where its development packages cannot be found.
  beforeAll(() => {
    project = mkdtempSync(join(tmpdir(), 'pat-types-'));
    const installed = join(project, 'node_modules/pat-authority');
    mkdirSync(installed, { recursive: true });
    cpSync('package.json', join(installed, 'package.json'));
    writeFileSync(join(project, 'package.json'), '{"type": "module"}');
    const { options } = ts.parseJsonConfigFileContent(
      JSON.parse(readFileSync('tsconfig.json', 'utf8')),
      ts.sys,
      resolve('.'),
    );
    const entries = SUBPATHS.map((subpath) => resolve(`src/sdk/${subpath}/index.ts`));
    ts.createProgram(entries, {
      ...options,
      outDir: join(installed, 'dist'),
      emitDeclarationOnly: true,
      noCheck: true,
    }).emit();
    install('@sinclair');
  });
  afterAll(() => rmSync(project, { recursive: true }));

  test('the declarations compile with no package of types', () => {
    const lines = SUBPATHS.map((subpath) => `export * as ${subpath} from 'pat-authority/${subpath}';`);
    writeFileSync(join(project, 'main.ts'), lines.join('\n'));
    expect(faultsIn(['main.ts'], { types: [], skipDefaultLibCheck: true })).toEqual([]);
  });

  test("they fit each framework's own", () => {
    install('@types', '@nestjs', '@modelcontextprotocol', 'express', 'fastify');
    const files = ['examples/search-agent.ts', 'examples/nest-service.ts', 'test/client/typed-use.ts'];
    for (const file of files) cpSync(file, join(project, file));
    expect(faultsIn(files, { types: ['node'], skipLibCheck: true, experimentalDecorators: true })).toEqual([]);
  });
});
