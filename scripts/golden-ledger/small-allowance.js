// A tally takes 6,000 recorded denials, which would be most of the fixture. No replay reads the
// allowance, so this module hook lowers it. Should the constant be renamed, the script makes all 6,000.
export async function load(url, context, nextLoad) {
  const loaded = await nextLoad(url, context);
  if (loaded.format !== 'module' || url.includes('/node_modules/')) return loaded;
  return { ...loaded, source: String(loaded.source).replace('RECORDED_A_MINUTE = 6000', 'RECORDED_A_MINUTE = 40') };
}
