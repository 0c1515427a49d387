import { Type, type Static } from '@sinclair/typebox';

export const Tools = Type.Object({
  tools: Type.Array(
    Type.Object({
      tool: Type.String(),
      intent_uid: Type.String(),
      endpoint: Type.Optional(Type.String({ description: 'Tells apart the servers that have a tool of one name.' })),
    }),
  ),
});
export type Tools = Static<typeof Tools>;
