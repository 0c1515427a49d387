import 'reflect-metadata';
import { NestFactory } from '@nestjs/core';
import type { NestFastifyApplication } from '@nestjs/platform-fastify';
import { SECOND } from '../lib/time.js';
import type { Settings } from '../platform/config/settings.js';
import { log } from '../platform/log.js';
import { messageOf, StartupError } from '../platform/startup-error.js';
import { openDatabase } from '../store/database/database.js';
import { ENTITIES } from '../store/entities/index.js';
import { ApiKeys } from './api/keys/api-keys.service.js';
import { AppModule } from './app.module.js';
import { createAdapter, wireDirectRoutes } from './http/adapter.js';
import { admitRequests } from './http/admission.js';
import { OpenApi } from './http/openapi.js';
import { RefusalFilter } from './http/refusal.filter.js';

export interface Server {
  /** The admin key, if this start generated it. */
  generatedKey: string | undefined;
  /** Answers the requests that have begun, then closes the database. */
  close(): Promise<void>;
}

/** Migrates, then listens. */
export async function startServer(settings: Settings): Promise<Server> {
  log.level = settings.logLevel;
  const adapter = createAdapter(settings);
  const database = await openDatabase(settings, ENTITIES);
  const module = AppModule.using(settings, database);
  const options = { logger: false, bodyParser: false, abortOnError: false } as const;
  // eslint-disable-next-line @typescript-eslint/no-unsafe-class-instance-assignment -- Nest declares plain options as a class.
  const app = await NestFactory.create<NestFastifyApplication>(module, adapter, options);
  const close = async (): Promise<void> => {
    await drain(app, settings);
    await database.close();
  };
  try {
    app.useGlobalFilters(new RefusalFilter()).get(OpenApi).describe(app);
    wireDirectRoutes(app);
    admitRequests(adapter.getInstance());
    await app.init();
    await app.listen(settings.port, settings.host).catch((error: unknown) => {
      throw cannotListen(settings, error);
    });
  } catch (error) {
    // Closing an application that failed to start gives that failure again.
    await close().catch(() => database.close());
    throw error;
  }
  return { generatedKey: app.get(ApiKeys).generated, close };
}

/** Node closes only the connections that are idle at first, and would wait for the others' keep-alive to end. */
async function drain(app: NestFastifyApplication, { backendTimeout }: Settings): Promise<void> {
  const http = app.getHttpServer();
  const sweep = setInterval(() => http.listening || http.closeIdleConnections(), SECOND / 10);
  const deadline = setTimeout(() => http.closeAllConnections(), (backendTimeout + 5) * SECOND);
  try {
    await app.close();
  } finally {
    clearInterval(sweep);
    clearTimeout(deadline);
  }
}

function cannotListen({ host, port }: Settings, error: unknown): StartupError {
  return (error as { code?: string }).code === 'EADDRINUSE'
    ? new StartupError(`Port ${port} on ${host} is in use. Stop what is using it, or set PORT.`)
    : new StartupError(`Cannot listen on HOST ${host} and PORT ${port}: ${messageOf(error)}`);
}
