// Preloaded into a program, so that its Node knows no currency and no time zone but UTC.
const { DateTimeFormat } = Intl;
Intl.supportedValuesOf = () => [];
Intl.DateTimeFormat = function (locale, options) {
  if (options?.timeZone && options.timeZone !== 'UTC')
    throw new RangeError(`Invalid time zone specified: ${options.timeZone}`);
  return new DateTimeFormat(locale, options);
};
