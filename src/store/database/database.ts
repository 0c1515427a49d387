import pg from 'pg';
import { DataSource, type DataSourceOptions } from 'typeorm';
import { MIGRATIONS } from '../../../migrations/index.js';
import type { Settings } from '../../platform/config/settings.js';
import { log } from '../../platform/log.js';
import { messageOf, StartupError } from '../../platform/startup-error.js';
import { migrate } from './migrations.js';

export class Database {
  constructor(
    readonly dataSource: DataSource,
    /** One connection for the ledger's writer alone. It is the same source where there is only one connection in all. */
    readonly forWriter: DataSource,
    readonly close: () => Promise<void>,
  ) {}
}

const OLDEST_POSTGRES = 15;
const CONNECT_TIMEOUT = 5000;

/** Opens PostgreSQL, or else the embedded store. It refuses a newer schema, and by default migrates an older one. */
export async function openDatabase(
  settings: Settings,
  entities: DataSourceOptions['entities'],
  { migrates = true } = {},
): Promise<Database> {
  const { databaseUrl: url } = settings;
  const embedded = url ? undefined : await openEmbeddedStore(settings.dataDir);
  const sparesOne = url !== undefined && settings.databasePool > 1;
  const options: DataSourceOptions = {
    type: 'postgres',
    url,
    driver: embedded?.driver ?? pg,
    parseInt8: true,
    installExtensions: false,
    applicationName: 'pat-authority',
    connectTimeoutMS: url ? CONNECT_TIMEOUT : undefined,

    // Without probes, a query to a host that has vanished would wait for ever.
    extra: { keepAlive: true, keepAliveInitialDelayMillis: CONNECT_TIMEOUT },
    poolErrorHandler: (error: unknown) => log.warn(`A database connection was lost: ${messageOf(error)}`),
    // A filter that is left undefined must never match every row.
    invalidWhereValuesBehavior: { null: 'throw', undefined: 'throw' },
  };
  const poolSize = settings.databasePool - Number(sparesOne);
  const dataSource = new DataSource({ ...options, entities, migrations: MIGRATIONS, poolSize });
  const forWriter = sparesOne ? new DataSource({ ...options, poolSize: 1 }) : dataSource;
  const close = async (): Promise<void> => {
    for (const source of [forWriter, dataSource]) if (source.isInitialized) await source.destroy();
    await embedded?.close();
  };
  try {
    await dataSource.initialize();
    if (url) await checkServer(dataSource);
    await migrate(dataSource, migrates);
    if (sparesOne) await forWriter.initialize();
  } catch (error) {
    await close();
    if (error instanceof StartupError) throw error;
    const place = url ? 'the database in DATABASE_URL' : `the embedded database in ${settings.dataDir}`;
    throw new StartupError(`Cannot use ${place}: ${messageOf(error)}`);
  }
  return new Database(dataSource, forWriter, close);
}

async function openEmbeddedStore(dataDir: string): Promise<{ driver: unknown; close(): Promise<void> }> {
  // Loaded only when it is used, as it is large.
  const { openEmbedded } = await import('../embedded/open-embedded.js');
  return openEmbedded(dataDir).catch((error: unknown) => {
    throw new StartupError(`Cannot open PAT_DATA_DIR: ${messageOf(error)}`);
  });
}

async function checkServer(dataSource: DataSource): Promise<void> {
  const [{ major, encoding, durable }] = await dataSource.query<
    [{ major: number; encoding: string; durable: boolean }]
  >(`
    SELECT current_setting('server_version_num')::int / 10000 AS major, current_setting('server_encoding') AS encoding,
      'off' NOT IN (current_setting('synchronous_commit'), current_setting('fsync')) AS durable`);
  if (!durable) throw new StartupError('Turn on synchronous_commit and fsync, or a crash could lose answered calls.');
  if (major < OLDEST_POSTGRES)
    throw new StartupError(`PostgreSQL ${major} is too old; use ${OLDEST_POSTGRES} or later.`);
  // Records are hashed as UTF-8, and must come back as the same bytes.
  if (encoding !== 'UTF8') throw new StartupError(`The database's encoding is ${encoding}; create it with UTF8.`);
}
