import { localName, words } from './vocabulary.js';

/** ISO 4217's codes, present and past. They ship with the program, as Node's own list differs between its releases. */
const CURRENCY_CODES = new Set(
  words(`AED AFN ALL AMD ANG AOA ARS AUD AWG AZN BAM BBD BDT BGN BHD BIF BMD BND BOB BRL BSD BTN BWP BYN BZD CAD
  CDF CHF CLP CNY COP CRC CUC CUP CVE CZK DJF DKK DOP DZD EGP ERN ETB EUR FJD FKP GBP GEL GHS GIP GMD GNF
  GTQ GYD HKD HNL HRK HTG HUF IDR ILS INR IQD IRR ISK JMD JOD JPY KES KGS KHR KMF KPW KRW KWD KYD KZT LAK
  LBP LKR LRD LSL LYD MAD MDL MGA MKD MMK MNT MOP MRU MUR MVR MWK MXN MYR MZN NAD NGN NIO NOK NPR NZD OMR
  PAB PEN PGK PHP PKR PLN PYG QAR RON RSD RUB RWF SAR SBD SCR SDG SEK SGD SHP SLE SLL SOS SRD SSP STN SVC
  SYP SZL THB TJS TMT TND TOP TRY TTD TWD TZS UAH UGX USD UYU UZS VED VES VND VUV WST XAF XCD XCG XDR XOF
  XPF XSU YER ZAR ZMW ZWG ZWL`),
);

/** The names that DBpedia and QUDT use, in capitals and without separators. */
const CURRENCY_NAMES = new Map(
  Object.entries({
    EURO: 'EUR',
    USDOLLAR: 'USD',
    UNITEDSTATESDOLLAR: 'USD',
    POUNDSTERLING: 'GBP',
    JAPANESEYEN: 'JPY',
    SWISSFRANC: 'CHF',
    CANADIANDOLLAR: 'CAD',
    AUSTRALIANDOLLAR: 'AUD',
    INDIANRUPEE: 'INR',
    RENMINBI: 'CNY',
  }),
);

/** What stands for a currency in a code, a name, or an IRI that ends in either. It need not be a known code. */
export function currencyCodeIn(text: string): string | undefined {
  // "tokens/USD" is a rate, not a currency, so only an IRI is cut down to its end.
  const name = (text.includes(':') ? localName(text) : text).toUpperCase().replace(/[_ ]/g, '');
  return /^[A-Z]{3}$/.test(name) ? name : CURRENCY_NAMES.get(name);
}

/** The same, if it is one of ISO 4217's. */
export function readCurrency(text: string): string | undefined {
  const code = currencyCodeIn(text);
  return code !== undefined && CURRENCY_CODES.has(code) ? code : undefined;
}
