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
