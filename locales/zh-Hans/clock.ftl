### The minimap clock in Simplified Chinese. The wording is model-labelled: corrections are welcome.

# The template. It may use $time, $branch, $branch_index, $hour, $minute, $hh, $mm, $hour12, $meridiem, $period
# and $world.
table-604 = { $branch }时（{ $hour }点）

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

clock-name-monday = 星期一
clock-name-tuesday = 星期二
clock-name-wednesday = 星期三
clock-name-thursday = 星期四
clock-name-friday = 星期五
clock-name-saturday = 星期六
clock-name-sunday = 星期日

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

clock-name-spring = 春季
clock-name-summer = 夏季
clock-name-autumn = 秋季
clock-name-fall = { clock-name-autumn }
clock-name-winter = 冬季

clock-name-new-moon = 新月
clock-name-waxing-crescent = 蛾眉月
clock-name-first-quarter = 上弦月
clock-name-waxing-gibbous = 盈凸月
clock-name-full-moon = 满月
clock-name-waning-gibbous = 亏凸月
clock-name-last-quarter = 下弦月
clock-name-third-quarter = { clock-name-last-quarter }
clock-name-waning-crescent = 残月
