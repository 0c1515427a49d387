import { createTheme, type CSSVariablesResolver } from '@mantine/core';

export const STYLE_NONCE = document.querySelector<HTMLMetaElement>('meta[property=csp-nonce]')?.nonce ?? '';

const SANS = '"Inter Variable", system-ui, sans-serif';

export const theme = createTheme({
  fontFamily: SANS,
  headings: {
    fontFamily: SANS,
    fontWeight: '600',
    sizes: { h1: { fontSize: '1.5rem' }, h2: { fontSize: '1rem' }, h3: { fontSize: '0.875rem' } },
  },
  primaryColor: 'indigo',
  primaryShade: 7,
  defaultRadius: 'md',
  respectReducedMotion: true,
  cursorType: 'pointer',
  colors: {
    dark: [
      '#e3e5ea',
      '#c3c7d0',
      '#a2a8b5',
      '#8b92a1',
      '#363b47',
      '#2a2e38',
      '#22262e',
      '#1a1d24',
      '#13151a',
      '#0e1014',
    ],
  },
  components: {
    Anchor: { defaultProps: { inherit: true } },
    Text: { defaultProps: { size: 'sm' } },
    InputWrapper: { defaultProps: { inputWrapperOrder: ['label', 'input', 'description', 'error'] } },
    Modal: { defaultProps: { closeButtonProps: { 'aria-label': 'Close' }, padding: 'lg' } },
    Notification: { defaultProps: { closeButtonProps: { 'aria-label': 'Dismiss' } } },
  },
});

/** The library's own quiet colours fall short of WCAG's contrast. */
export const cssVariables: CSSVariablesResolver = () => ({
  variables: {},
  light: {
    '--mantine-color-text': '#1b1f29',
    '--mantine-color-dimmed': '#5c6472',
    '--mantine-color-placeholder': '#6d7582',
    '--mantine-color-anchor': '#3451c9',
    '--mantine-color-indigo-light': '#ebefff',
    '--mantine-color-indigo-light-hover': '#dbe4ff',
    '--mantine-color-error': '#b42323',
    '--mantine-color-red-filled': '#c92a2a',
    '--mantine-color-red-filled-hover': '#b42323',
  },
  dark: {
    '--mantine-color-anchor': '#9db0ff',
    '--mantine-color-error': '#ff9a9a',
    '--mantine-color-red-filled': '#c92a2a',
    '--mantine-color-red-filled-hover': '#b42323',
  },
});
