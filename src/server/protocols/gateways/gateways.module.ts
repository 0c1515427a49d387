import { Module } from '@nestjs/common';
import { DecisionsModule } from '../../api/decisions/decisions.module.js';
import { GatewayErrors } from './gateway-route.js';
import { GatewaysController } from './gateways.controller.js';

@Module({ imports: [DecisionsModule], controllers: [GatewaysController], providers: [GatewayErrors] })
export class GatewaysModule {}
