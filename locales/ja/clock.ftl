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
