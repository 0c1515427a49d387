// ODRL read off the document itself, with no index, cache or shared code. Truth is 0, 1, or a half for unknown.
const UNKNOWN = 0.5;
const PARENT = { display: 'play', play: 'use', read: 'use', sell: 'transfer' };

const all = (truths: number[]) => Math.min(1, ...truths);
const any = (truths: number[]) => Math.max(0, ...truths);
const isUnder = (action: string, broader: string) =>
  action === broader || (action in PARENT && isUnder(PARENT[action], broader));

function isIn(member: string, whole: string, world, depth = 0) {
  if (member === whole) return true;
  return (
    depth < 5 && world.memberships.some((link) => link.member === member && isIn(link.of, whole, world, depth + 1))
  );
}

function compare(left, operator: string, right, world): number {
  if (left === undefined) return UNKNOWN;
  const [lefts, rights] = [[left].flat(), [right].flat()];
  if (lefts.some((one) => typeof one !== typeof rights[0])) return UNKNOWN;
  if (operator === 'isAllOf') return Number(rights.every((one) => lefts.includes(one)));
  if (operator === 'hasPart') return Number(rights.every((part) => lefts.some((one) => isIn(part, one, world))));
  const outcomes = lefts.map(
    (one) =>
      ({
        eq: one === right,
        neq: one !== right,
        lt: one < right,
        lteq: one <= right,
        gt: one > right,
        gteq: one >= right,
        isAnyOf: rights.includes(one),
        isNoneOf: !rights.includes(one),
        isPartOf: rights.some((whole) => isIn(one, whole, world)),
        isA: one === right || world.types.some(({ instance, of }) => instance === one && of === right),
      })[operator],
  );
  return outcomes.every(Boolean) ? 1 : outcomes.some(Boolean) ? UNKNOWN : 0;
}

function truthOf(constraint, facts, world): number {
  if (constraint.leftOperand)
    return compare(facts[constraint.leftOperand], constraint.operator, constraint.rightOperand, world);
  const [[kind, members]] = Object.entries<object[]>(constraint);
  const truths = members.map((member) => truthOf(member, facts, world));
  if (kind !== 'xone') return kind === 'or' ? any(truths) : all(truths);
  const sure = truths.filter((truth) => truth === 1).length;
  return sure > 1 ? 0 : truths.includes(UNKNOWN) ? UNKNOWN : sure;
}

export function naivelyAllowed(policy, request, world): boolean {
  const holds = (constraints, facts) => all(constraints.map((constraint) => truthOf(constraint, facts, world)));
  const covers = (listed, member: string) =>
    listed
      ? any(
          listed.map(({ source, refinement }) =>
            isIn(member, source, world) ? holds(refinement, world.attributes[member] ?? {}) : 0,
          ),
        )
      : 1;
  const applies = (rule, forbids: boolean) =>
    all([
      Number(
        rule.action.some((action) => isUnder(request.action, action) || (forbids && isUnder(action, request.action))),
      ),
      covers(rule.target, request.target),
      covers(rule.assignee, request.assignee),
      holds(rule.constraint, request.context),
    ]);
  const isMet = (duty) =>
    holds(duty.constraint, request.context) === 0 ||
    world.duties.some((one) => one.duty === duty.uid && one.state === 'fulfilled');
  const isPermitted = policy.permission.some((rule) => applies(rule, false) === 1 && rule.duty.every(isMet));
  return isPermitted && (policy.conflict === 'perm' || policy.prohibition.every((rule) => applies(rule, true) === 0));
}
