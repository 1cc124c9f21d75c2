### The minimap clock in Korean. The wording is model-labelled: corrections are welcome.

# The template. It may use $time, $branch, $branch_index, $hour, $minute, $hh, $mm, $hour12, $meridiem, $period
# and $world.
table-604 = { $branch }시 ({ $hour }시)

## The twelve double-hours, from 23:00-01:00 on.

table-1330 = 자
table-1331 = 축
table-1332 = 인
table-1333 = 묘
table-1334 = 진
table-1335 = 사
table-1336 = 오
table-1337 = 미
table-1338 = 신
table-1339 = 유
table-1340 = 술
table-1341 = 해

## The date, in a world that has a calendar.

# It may use $year, $month, $month_number, $day, $weekday, $season, $month_id, $weekday_id and $season_id.
clock-date = { $year }년 { $month } { $day }일

## Names from the config: in lower case, with - for spaces.

clock-name-monday = 월요일
clock-name-tuesday = 화요일
clock-name-wednesday = 수요일
clock-name-thursday = 목요일
clock-name-friday = 금요일
clock-name-saturday = 토요일
clock-name-sunday = 일요일

clock-name-january = 1월
clock-name-february = 2월
clock-name-march = 3월
clock-name-april = 4월
clock-name-may = 5월
clock-name-june = 6월
clock-name-july = 7월
clock-name-august = 8월
clock-name-september = 9월
clock-name-october = 10월
clock-name-november = 11월
clock-name-december = 12월

clock-name-spring = 봄
clock-name-summer = 여름
clock-name-autumn = 가을
clock-name-fall = { clock-name-autumn }
clock-name-winter = 겨울

clock-name-new-moon = 삭
clock-name-waxing-crescent = 초승달
clock-name-first-quarter = 상현달
clock-name-waxing-gibbous = 차오르는 달
clock-name-full-moon = 보름달
clock-name-waning-gibbous = 기우는 달
clock-name-last-quarter = 하현달
clock-name-third-quarter = { clock-name-last-quarter }
clock-name-waning-crescent = 그믐달
