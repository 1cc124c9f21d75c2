### The minimap clock in Japanese. The wording is model-labelled: corrections are welcome.

# The template. It may use $time, $branch, $branch_index, $hour, $minute, $hh, $mm, $hour12, $meridiem, $period
# and $world.
table-604 = { $branch }の刻（{ $hour }時）

## The twelve double-hours, from 23:00-01:00 on.

table-1330 = 子
table-1331 = 丑
table-1332 = 寅
table-1333 = 卯
table-1334 = 辰
table-1335 = 巳
table-1336 = 午
table-1337 = 未
table-1338 = 申
table-1339 = 酉
table-1340 = 戌
table-1341 = 亥

## The date, in a world that has a calendar.

# It may use $year, $month, $month_number, $day, $weekday, $season, $month_id, $weekday_id and $season_id.
clock-date = { $year }年{ $month }{ $day }日

## Names from the config: in lower case, with - for spaces.

clock-name-monday = 月曜日
clock-name-tuesday = 火曜日
clock-name-wednesday = 水曜日
clock-name-thursday = 木曜日
clock-name-friday = 金曜日
clock-name-saturday = 土曜日
clock-name-sunday = 日曜日

clock-name-january = 1月
clock-name-february = 2月
clock-name-march = 3月
clock-name-april = 4月
clock-name-may = 5月
clock-name-june = 6月
clock-name-july = 7月
clock-name-august = 8月
clock-name-september = 9月
clock-name-october = 10月
clock-name-november = 11月
clock-name-december = 12月

clock-name-spring = 春
clock-name-summer = 夏
clock-name-autumn = 秋
clock-name-fall = { clock-name-autumn }
clock-name-winter = 冬

clock-name-new-moon = 新月
clock-name-waxing-crescent = 三日月
clock-name-first-quarter = 上弦の月
clock-name-waxing-gibbous = 十三夜月
clock-name-full-moon = 満月
clock-name-waning-gibbous = 寝待月
clock-name-last-quarter = 下弦の月
clock-name-third-quarter = { clock-name-last-quarter }
clock-name-waning-crescent = 有明月
