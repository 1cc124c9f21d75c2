### The minimap clock in Vietnamese. The wording is model-labelled: corrections are welcome.

# The template. It may use $time, $branch, $branch_index, $hour, $minute, $hh, $mm, $hour12, $meridiem, $period
# and $world.
table-604 = Giờ { $branch } ({ $hour } giờ)

## The twelve double-hours, from 23:00-01:00 on.

table-1330 = Tý
table-1331 = Sửu
table-1332 = Dần
table-1333 = Mão
table-1334 = Thìn
table-1335 = Tỵ
table-1336 = Ngọ
table-1337 = Mùi
table-1338 = Thân
table-1339 = Dậu
table-1340 = Tuất
table-1341 = Hợi
