import { useSearchParams } from 'react-router';

/** One of a few choices, kept in the URL so that the view can be shared. The first is the default. */
export function useUrlChoice<Choice extends string>(name: string, choices: readonly [Choice, ...Choice[]]) {
  const [params, setParams] = useSearchParams();
  const chosen = choices.find((choice) => choice === params.get(name)) ?? choices[0];
  const choose = (choice: string | null) =>
    setParams({ ...Object.fromEntries(params), [name]: choice ?? choices[0] }, { replace: true });
  return [chosen, choose] as const;
}
