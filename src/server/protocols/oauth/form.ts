import { Type } from '@sinclair/typebox';
import { Refusal } from '../../../lib/refusal.js';
import { refuseUnstorable } from '../../http/body.js';

const Maybe = (description?: string) => Type.Optional(Type.String({ description }));

const CLIENT = {
  client_assertion_type: Maybe('`urn:ietf:params:oauth:client-assertion-type:jwt-bearer`'),
  client_assertion: Maybe("A JWT by the agent's registered key. It works once."),
  client_id: Maybe(),
};

export const TokenForm = Type.Object({
  grant_type: Type.Literal('client_credentials'),
  ...CLIENT,
  resource: Maybe("Becomes the token's audience."),
  scope: Maybe('Some of `<intent_uid>:execute`, with spaces between.'),
  policy: Maybe('Which policy, if the agent has agreed to several.'),
});

export const PresentedTokenForm = Type.Object({ token: Type.String(), ...CLIENT, client_secret: Maybe('An API key.') });

/** A request's parameters, by the rules of RFC 6749, section 3.2: an empty one is absent, and none comes twice. */
export class Form {
  private readonly parameters: URLSearchParams;

  constructor(text = '') {
    if (text.startsWith('{')) throw new Refusal('malformed', 'Send the parameters as a form, not as JSON.');
    this.parameters = new URLSearchParams(text.trim());
  }

  get(name: string): string | undefined {
    const [value, second] = this.parameters.getAll(name).filter(Boolean);
    if (second !== undefined) {
      const message = `Send one \`${name}\`.`;
      // RFC 8707 allows several resources, and has its own error for a server that does not.
      throw name === 'resource' ? Refusal.at('/resource', message) : new Refusal('malformed', message);
    }
    refuseUnstorable(value);
    return value;
  }

  require(name: string): string {
    const value = this.get(name);
    if (value === undefined) throw new Refusal('missing_member', `\`${name}\` is required.`);
    return value;
  }
}
