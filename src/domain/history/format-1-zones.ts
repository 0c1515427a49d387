/**
 * The offsets of time zones from 2023 to 2030, from the IANA database (release 2026f, in the public domain). Records of
 * format 1 do not hold the offsets that they were decided by, so their replay takes them from here. It is never updated.
 *
 * A line is `names | minute:offset ...`: from that many minutes after the start of 2023, that many minutes ahead of UTC.
 */
export const FORMAT_1_ZONES = `\
Africa/Abidjan Africa/Accra Africa/Bamako Africa/Banjul Africa/Bissau Africa/Conakry Africa/Dakar Africa/Freetown Africa/Lome Africa/Monrovia Africa/Nouakchott Africa/Ouagadougou Africa/Sao_Tome Africa/Timbuktu America/Danmarkshavn Atlantic/Reykjavik Atlantic/St_Helena Etc/GMT Etc/GMT+0 Etc/GMT-0 Etc/GMT0 Etc/Greenwich Etc/UCT Etc/UTC Etc/Universal Etc/Zulu GMT GMT+0 GMT-0 GMT0 Greenwich Iceland UCT UTC Universal Zulu | 0:0
Africa/Addis_Ababa Africa/Asmara Africa/Asmera Africa/Dar_es_Salaam Africa/Djibouti Africa/Kampala Africa/Mogadishu Africa/Nairobi Antarctica/Syowa Asia/Aden Asia/Amman Asia/Baghdad Asia/Bahrain Asia/Damascus Asia/Istanbul Asia/Kuwait Asia/Qatar Asia/Riyadh Etc/GMT-3 Europe/Istanbul Europe/Kirov Europe/Minsk Europe/Moscow Europe/Simferopol Europe/Volgograd Indian/Antananarivo Indian/Comoro Indian/Mayotte Turkey W-SU | 0:180
Africa/Algiers Africa/Bangui Africa/Brazzaville Africa/Douala Africa/Kinshasa Africa/Lagos Africa/Libreville Africa/Luanda Africa/Malabo Africa/Ndjamena Africa/Niamey Africa/Porto-Novo Africa/Tunis Etc/GMT-1 | 0:60
Africa/Blantyre Africa/Bujumbura Africa/Gaborone Africa/Harare Africa/Johannesburg Africa/Juba Africa/Khartoum Africa/Kigali Africa/Lubumbashi Africa/Lusaka Africa/Maputo Africa/Maseru Africa/Mbabane Africa/Tripoli Africa/Windhoek Etc/GMT-2 Europe/Kaliningrad Libya | 0:120
Africa/Cairo Egypt | 0:120 168360:180 430380:120 692520:180 964620:120 1216680:180 1488780:120 1740840:180 2012940:120 2275080:180 2537100:120 2799240:180 3061260:120 3323400:180 3585420:120 3847560:180 4119660:120
Africa/Casablanca Africa/El_Aaiun | 0:60 111000:0 161400:60 625080:0 675480:60 1129080:0 1189560:60 1643160:0 1693560:60 1955580:0
Africa/Ceuta Arctic/Longyearbyen Atlantic/Jan_Mayen CET Europe/Amsterdam Europe/Andorra Europe/Belgrade Europe/Berlin Europe/Bratislava Europe/Brussels Europe/Budapest Europe/Busingen Europe/Copenhagen Europe/Gibraltar Europe/Ljubljana Europe/Luxembourg Europe/Madrid Europe/Malta Europe/Monaco Europe/Oslo Europe/Paris Europe/Podgorica Europe/Prague Europe/Rome Europe/San_Marino Europe/Sarajevo Europe/Skopje Europe/Stockholm Europe/Tirane Europe/Vaduz Europe/Vatican Europe/Vienna Europe/Warsaw Europe/Zagreb Europe/Zurich MET Poland | 0:60 121020:120 433500:60 655260:120 957660:60 1179420:120 1481820:60 1703580:120 2005980:60 2227740:120 2540220:60 2751900:120 3064380:60 3276060:120 3588540:60 3810300:120 4112700:60
America/Adak America/Atka US/Aleutian | 0:-600 101520:-540 444180:-600 625680:-540 968340:-600 1149840:-540 1492500:-600 1674000:-540 2016660:-600 2208240:-540 2550900:-600 2732400:-540 3075060:-600 3256560:-540 3599220:-600 3780720:-540 4123380:-600
America/Anchorage America/Juneau America/Metlakatla America/Nome America/Sitka America/Yakutat US/Alaska | 0:-540 101460:-480 444120:-540 625620:-480 968280:-540 1149780:-480 1492440:-540 1673940:-480 2016600:-540 2208180:-480 2550840:-540 2732340:-480 3075000:-540 3256500:-480 3599160:-540 3780660:-480 4123320:-540
America/Anguilla America/Antigua America/Aruba America/Barbados America/Blanc-Sablon America/Boa_Vista America/Campo_Grande America/Caracas America/Cuiaba America/Curacao America/Dominica America/Grenada America/Guadeloupe America/Guyana America/Kralendijk America/La_Paz America/Lower_Princes America/Manaus America/Marigot America/Martinique America/Montserrat America/Port_of_Spain America/Porto_Velho America/Puerto_Rico America/Santo_Domingo America/St_Barthelemy America/St_Kitts America/St_Lucia America/St_Thomas America/St_Vincent America/Tortola America/Virgin Brazil/West Etc/GMT+4 | 0:-240
America/Araguaina America/Argentina/Buenos_Aires America/Argentina/Catamarca America/Argentina/ComodRivadavia America/Argentina/Cordoba America/Argentina/Jujuy America/Argentina/La_Rioja America/Argentina/Mendoza America/Argentina/Rio_Gallegos America/Argentina/Salta America/Argentina/San_Juan America/Argentina/San_Luis America/Argentina/Tucuman America/Argentina/Ushuaia America/Bahia America/Belem America/Buenos_Aires America/Catamarca America/Cayenne America/Cordoba America/Fortaleza America/Jujuy America/Maceio America/Mendoza America/Montevideo America/Paramaribo America/Punta_Arenas America/Recife America/Rosario America/Santarem America/Sao_Paulo Antarctica/Palmer Antarctica/Rothera Atlantic/Stanley Brazil/East Etc/GMT+3 | 0:-180
America/Asuncion | 0:-180 121140:-240 393360:-180 645300:-240 927600:-180
America/Atikokan America/Bogota America/Cancun America/Cayman America/Coral_Harbour America/Eirunepe America/Guayaquil America/Jamaica America/Lima America/Panama America/Porto_Acre America/Rio_Branco Brazil/Acre EST Etc/GMT+5 Jamaica | 0:-300
America/Bahia_Banderas America/Belize America/Chihuahua America/Costa_Rica America/El_Salvador America/Guatemala America/Managua America/Merida America/Mexico_City America/Monterrey America/Regina America/Swift_Current America/Tegucigalpa Canada/Saskatchewan Etc/GMT+6 Mexico/General Pacific/Galapagos | 0:-360
America/Boise America/Cambridge_Bay America/Ciudad_Juarez America/Denver America/Shiprock MST7MDT Navajo US/Mountain | 0:-420 101340:-360 444000:-420 625500:-360 968160:-420 1149660:-360 1492320:-420 1673820:-360 2016480:-420 2208060:-360 2550720:-420 2732220:-360 3074880:-420 3256380:-360 3599040:-420 3780540:-360 4123200:-420
America/Chicago America/Indiana/Knox America/Indiana/Tell_City America/Knox_IN America/Matamoros America/Menominee America/North_Dakota/Beulah America/North_Dakota/Center America/North_Dakota/New_Salem America/Ojinaga America/Rankin_Inlet America/Resolute CST6CDT US/Central US/Indiana-Starke | 0:-360 101280:-300 443940:-360 625440:-300 968100:-360 1149600:-300 1492260:-360 1673760:-300 2016420:-360 2208000:-300 2550660:-360 2732160:-300 3074820:-360 3256320:-300 3598980:-360 3780480:-300 4123140:-360
America/Coyhaique | 0:-180 131220:-240 353040:-180 665460:-240 887280:-180
America/Creston America/Dawson America/Dawson_Creek America/Fort_Nelson America/Hermosillo America/Mazatlan America/Phoenix America/Whitehorse Canada/Yukon Etc/GMT+7 MST Mexico/BajaSur US/Arizona | 0:-420
America/Detroit America/Fort_Wayne America/Grand_Turk America/Indiana/Indianapolis America/Indiana/Marengo America/Indiana/Petersburg America/Indiana/Vevay America/Indiana/Vincennes America/Indiana/Winamac America/Indianapolis America/Iqaluit America/Kentucky/Louisville America/Kentucky/Monticello America/Louisville America/Montreal America/Nassau America/New_York America/Nipigon America/Pangnirtung America/Port-au-Prince America/Thunder_Bay America/Toronto Canada/Eastern EST5EDT US/East-Indiana US/Eastern US/Michigan | 0:-300 101220:-240 443880:-300 625380:-240 968040:-300 1149540:-240 1492200:-300 1673700:-240 2016360:-300 2207940:-240 2550600:-300 2732100:-240 3074760:-300 3256260:-240 3598920:-300 3780420:-240 4123080:-300
America/Edmonton America/Inuvik America/Yellowknife Canada/Mountain | 0:-420 101340:-360 444000:-420 625500:-360 968160:-420 1149660:-360 1492320:-420 1673820:-360
America/Ensenada America/Los_Angeles America/Santa_Isabel America/Tijuana Mexico/BajaNorte PST8PDT US/Pacific | 0:-480 101400:-420 444060:-480 625560:-420 968220:-480 1149720:-420 1492380:-480 1673880:-420 2016540:-480 2208120:-420 2550780:-480 2732280:-420 3074940:-480 3256440:-420 3599100:-480 3780600:-420 4123260:-480
America/Glace_Bay America/Goose_Bay America/Halifax America/Moncton America/Thule Atlantic/Bermuda Canada/Atlantic | 0:-240 101160:-180 443820:-240 625320:-180 967980:-240 1149480:-180 1492140:-240 1673640:-180 2016300:-240 2207880:-180 2550540:-240 2732040:-180 3074700:-240 3256200:-180 3598860:-240 3780360:-180 4123020:-240
America/Godthab America/Nuuk | 0:-180 121020:-120 655260:-60 957660:-120 1179420:-60 1481820:-120 1703580:-60 2005980:-120 2227740:-60 2540220:-120 2751900:-60 3064380:-120 3276060:-60 3588540:-120 3810300:-60 4112700:-120
America/Havana Cuba | 0:-300 101100:-240 443820:-300 625260:-240 967980:-300 1149420:-240 1492140:-300 1673580:-240 2550540:-300 2731980:-240 3074700:-300 3256140:-240 3598860:-300 3780300:-240 4123020:-300
America/Miquelon | 0:-180 101100:-120 443760:-180 625260:-120 967920:-180 1149420:-120 1492080:-180 1673580:-120 2016240:-180 2207820:-120 2550480:-180 2731980:-120 3074640:-180 3256140:-120 3598800:-180 3780300:-120 4122960:-180
America/Noronha Atlantic/South_Georgia Brazil/DeNoronha Etc/GMT+2 | 0:-120
America/Rainy_River America/Winnipeg Canada/Central | 0:-360 101280:-300 443940:-360 625440:-300 968100:-360 1149600:-300 1492260:-360 1673760:-300
America/Santiago Chile/Continental | 0:-180 131220:-240 353040:-180 665460:-240 887280:-180 1189620:-240 1411440:-180 1713780:-240 1935600:-180 2237940:-240 2459760:-180 2762100:-240 2983920:-180 3296340:-240 3508080:-180 3820500:-240 4042320:-180
America/Scoresbysund | 0:-60 121020:0 433500:-60 957660:-120 1179420:-60 1481820:-120 1703580:-60 2005980:-120 2227740:-60 2540220:-120 2751900:-60 3064380:-120 3276060:-60 3588540:-120 3810300:-60 4112700:-120
America/St_Johns Canada/Newfoundland | 0:-210 101130:-150 443790:-210 625290:-150 967950:-210 1149450:-150 1492110:-210 1673610:-150 2016270:-210 2207850:-150 2550510:-210 2732010:-150 3074670:-210 3256170:-150 3598830:-210 3780330:-150 4122990:-210
America/Vancouver Canada/Pacific | 0:-480 101400:-420 444060:-480 625560:-420 968220:-480 1149720:-420 1492380:-480 1673880:-420
Antarctica/Casey | 0:660 96000:480
Antarctica/Davis Asia/Bangkok Asia/Barnaul Asia/Ho_Chi_Minh Asia/Hovd Asia/Jakarta Asia/Krasnoyarsk Asia/Novokuznetsk Asia/Novosibirsk Asia/Phnom_Penh Asia/Pontianak Asia/Saigon Asia/Tomsk Asia/Vientiane Etc/GMT-7 Indian/Christmas | 0:420
Antarctica/DumontDUrville Asia/Ust-Nera Asia/Vladivostok Australia/Brisbane Australia/Lindeman Australia/Queensland Etc/GMT-10 Pacific/Chuuk Pacific/Guam Pacific/Port_Moresby Pacific/Saipan Pacific/Truk Pacific/Yap | 0:600
Antarctica/Macquarie Australia/ACT Australia/Canberra Australia/Currie Australia/Hobart Australia/Melbourne Australia/NSW Australia/Sydney Australia/Tasmania Australia/Victoria | 0:660 130560:600 392640:660 664800:600 926880:660 1188960:600 1451040:660 1713120:600 1975200:660 2237280:600 2499360:660 2761440:600 3023520:660 3285600:600 3557760:660 3819840:600 4081920:660
Antarctica/Mawson Asia/Aqtau Asia/Aqtobe Asia/Ashgabat Asia/Ashkhabad Asia/Atyrau Asia/Dushanbe Asia/Karachi Asia/Oral Asia/Qyzylorda Asia/Samarkand Asia/Tashkent Asia/Yekaterinburg Etc/GMT-5 Indian/Kerguelen Indian/Maldives | 0:300
Antarctica/McMurdo Antarctica/South_Pole NZ Pacific/Auckland | 0:780 130440:720 382440:780 664680:720 916680:780 1188840:720 1440840:780 1713000:720 1965000:780 2237160:720 2489160:780 2761320:720 3013320:780 3285480:720 3547560:780 3819720:720 4071720:780
Antarctica/Troll | 0:0 121020:120 433500:0 655260:120 957660:0 1179420:120 1481820:0 1703580:120 2005980:0 2227740:120 2540220:0 2751900:120 3064380:0 3276060:120 3588540:0 3810300:120 4112700:0
Antarctica/Vostok | 0:420 505140:300
Asia/Almaty Asia/Qostanay | 0:360 611640:300
Asia/Anadyr Asia/Kamchatka Etc/GMT-12 Kwajalein Pacific/Fiji Pacific/Funafuti Pacific/Kwajalein Pacific/Majuro Pacific/Nauru Pacific/Tarawa Pacific/Wake Pacific/Wallis | 0:720
Asia/Baku Asia/Dubai Asia/Muscat Asia/Tbilisi Asia/Yerevan Etc/GMT-4 Europe/Astrakhan Europe/Samara Europe/Saratov Europe/Ulyanovsk Indian/Mahe Indian/Mauritius Indian/Reunion | 0:240
Asia/Beirut | 0:120 120840:180 433260:120 655080:180 957420:120 1179240:180 1481580:120 1703400:180 2005740:120 2227560:180 2539980:120 2751720:180 3064140:120 3275880:180 3588300:120 3810120:180 4112460:120
Asia/Bishkek Asia/Dacca Asia/Dhaka Asia/Kashgar Asia/Omsk Asia/Thimbu Asia/Thimphu Asia/Urumqi Etc/GMT-6 Indian/Chagos | 0:360
Asia/Brunei Asia/Choibalsan Asia/Chongqing Asia/Chungking Asia/Harbin Asia/Hong_Kong Asia/Irkutsk Asia/Kuala_Lumpur Asia/Kuching Asia/Macao Asia/Macau Asia/Makassar Asia/Manila Asia/Shanghai Asia/Singapore Asia/Taipei Asia/Ujung_Pandang Asia/Ulaanbaatar Asia/Ulan_Bator Australia/Perth Australia/West Etc/GMT-8 Hongkong PRC ROC Singapore | 0:480
Asia/Calcutta Asia/Colombo Asia/Kolkata | 0:330
Asia/Chita Asia/Dili Asia/Jayapura Asia/Khandyga Asia/Pyongyang Asia/Seoul Asia/Tokyo Asia/Yakutsk Etc/GMT-9 Japan Pacific/Palau ROK | 0:540
Asia/Famagusta Asia/Nicosia EET Europe/Athens Europe/Bucharest Europe/Chisinau Europe/Helsinki Europe/Kiev Europe/Kyiv Europe/Mariehamn Europe/Nicosia Europe/Riga Europe/Sofia Europe/Tallinn Europe/Tiraspol Europe/Uzhgorod Europe/Vilnius Europe/Zaporozhye | 0:120 121020:180 433500:120 655260:180 957660:120 1179420:180 1481820:120 1703580:180 2005980:120 2227740:180 2540220:120 2751900:180 3064380:120 3276060:180 3588540:120 3810300:180 4112700:120
Asia/Gaza Asia/Hebron | 0:120 169920:180 431940:120 684000:180 956100:120 1198080:180 1480260:120 1702080:180 2004420:120 2226240:180 2538660:120 2750400:180 3062820:120 3274560:180 3586980:120 3808800:180 4111140:120
Asia/Jerusalem Asia/Tel_Aviv Israel | 0:120 118080:180 433380:120 652320:180 957540:120 1176480:180 1481700:120 1700640:180 2005860:120 2224800:180 2540100:120 2748960:180 3064260:120 3273120:180 3588420:120 3807360:180 4112580:120
Asia/Kabul | 0:270
Asia/Kathmandu Asia/Katmandu | 0:345
Asia/Magadan Asia/Sakhalin Asia/Srednekolymsk Etc/GMT-11 Pacific/Bougainville Pacific/Efate Pacific/Guadalcanal Pacific/Kosrae Pacific/Noumea Pacific/Pohnpei Pacific/Ponape | 0:660
Asia/Rangoon Asia/Yangon Indian/Cocos | 0:390
Asia/Tehran Iran | 0:210
Atlantic/Azores | 0:-60 121020:0 433500:-60 655260:0 957660:-60 1179420:0 1481820:-60 1703580:0 2005980:-60 2227740:0 2540220:-60 2751900:0 3064380:-60 3276060:0 3588540:-60 3810300:0 4112700:-60
Atlantic/Canary Atlantic/Faeroe Atlantic/Faroe Atlantic/Madeira Eire Europe/Belfast Europe/Dublin Europe/Guernsey Europe/Isle_of_Man Europe/Jersey Europe/Lisbon Europe/London GB GB-Eire Portugal WET | 0:0 121020:60 433500:0 655260:60 957660:0 1179420:60 1481820:0 1703580:60 2005980:0 2227740:60 2540220:0 2751900:60 3064380:0 3276060:60 3588540:0 3810300:60 4112700:0
Atlantic/Cape_Verde Etc/GMT+1 | 0:-60
Australia/Adelaide Australia/Broken_Hill Australia/South Australia/Yancowinna | 0:630 130590:570 392670:630 664830:570 926910:630 1188990:570 1451070:630 1713150:570 1975230:630 2237310:570 2499390:630 2761470:570 3023550:630 3285630:570 3557790:630 3819870:570 4081950:630
Australia/Darwin Australia/North | 0:570
Australia/Eucla | 0:525
Australia/LHI Australia/Lord_Howe | 0:660 130500:630 392610:660 664740:630 926850:660 1188900:630 1451010:660 1713060:630 1975170:660 2237220:630 2499330:660 2761380:630 3023490:660 3285540:630 3557730:660 3819780:630 4081890:660
Chile/EasterIsland Pacific/Easter | 0:-300 131220:-360 353040:-300 665460:-360 887280:-300 1189620:-360 1411440:-300 1713780:-360 1935600:-300 2237940:-360 2459760:-300 2762100:-360 2983920:-300 3296340:-360 3508080:-300 3820500:-360 4042320:-300
Etc/GMT+10 HST Pacific/Honolulu Pacific/Johnston Pacific/Rarotonga Pacific/Tahiti US/Hawaii | 0:-600
Etc/GMT+11 Pacific/Midway Pacific/Niue Pacific/Pago_Pago Pacific/Samoa US/Samoa | 0:-660
Etc/GMT+12 | 0:-720
Etc/GMT+8 Pacific/Pitcairn | 0:-480
Etc/GMT+9 Pacific/Gambier | 0:-540
Etc/GMT-13 Pacific/Apia Pacific/Enderbury Pacific/Fakaofo Pacific/Kanton Pacific/Tongatapu | 0:780
Etc/GMT-14 Pacific/Kiritimati | 0:840
NZ-CHAT Pacific/Chatham | 0:825 130440:765 382440:825 664680:765 916680:825 1188840:765 1440840:825 1713000:765 1965000:825 2237160:765 2489160:825 2761320:765 3013320:825 3285480:765 3547560:825 3819720:765 4071720:825
Pacific/Marquesas | 0:-570
Pacific/Norfolk | 0:720 130500:660 392580:720 664740:660 926820:720 1188900:660 1450980:720 1713060:660 1975140:720 2237220:660 2499300:720 2761380:660 3023460:720 3285540:660 3557700:720 3819780:660 4081860:720`;

/** The zones for which release 2025c, as in Node 20.20, gives other offsets. */
export const EARLIER_FORMAT_1_ZONES = `\
Africa/Casablanca Africa/El_Aaiun | 0:60 111000:0 161400:60 625080:0 675480:60 1129080:0 1189560:60 1643160:0 1693560:60 2157240:0 2207640:60 2661240:0 2721720:60 3175320:0 3225720:60 3679320:0 3739800:60 4193400:0
America/Edmonton America/Inuvik America/Yellowknife Canada/Mountain | 0:-420 101340:-360 444000:-420 625500:-360 968160:-420 1149660:-360 1492320:-420 1673820:-360 2016480:-420 2208060:-360 2550720:-420 2732220:-360 3074880:-420 3256380:-360 3599040:-420 3780540:-360 4123200:-420
America/Havana Cuba | 0:-300 101100:-240 443820:-300 625260:-240 967980:-300 1149420:-240 1492140:-300 1673580:-240 2016300:-300 2207820:-240 2550540:-300 2731980:-240 3074700:-300 3256140:-240 3598860:-300 3780300:-240 4123020:-300
America/Rainy_River America/Winnipeg Canada/Central | 0:-360 101280:-300 443940:-360 625440:-300 968100:-360 1149600:-300 1492260:-360 1673760:-300 2016420:-360 2208000:-300 2550660:-360 2732160:-300 3074820:-360 3256320:-300 3598980:-360 3780480:-300 4123140:-360
America/Vancouver Canada/Pacific | 0:-480 101400:-420 444060:-480 625560:-420 968220:-480 1149720:-420 1492380:-480 1673880:-420 2016540:-480 2208120:-420 2550780:-480 2732280:-420 3074940:-480 3256440:-420 3599100:-480 3780600:-420 4123260:-480
Europe/Chisinau Europe/Tiraspol | 0:120 120960:180 433440:120 655200:180 957600:120 1179360:180 1481760:120 1703520:180 2005920:120 2227680:180 2540160:120 2751840:180 3064320:120 3276000:180 3588480:120 3810240:180 4112640:120`;
