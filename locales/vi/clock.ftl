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

## The date, in a world that has a calendar.

# It may use $year, $month, $month_number, $day, $weekday, $season, $month_id, $weekday_id and $season_id.
clock-date = Ngày { $day } { $month } năm { $year }

## Names from the config: in lower case, with - for spaces.

clock-name-monday = Thứ Hai
clock-name-tuesday = Thứ Ba
clock-name-wednesday = Thứ Tư
clock-name-thursday = Thứ Năm
clock-name-friday = Thứ Sáu
clock-name-saturday = Thứ Bảy
clock-name-sunday = Chủ Nhật

clock-name-january = tháng 1
clock-name-february = tháng 2
clock-name-march = tháng 3
clock-name-april = tháng 4
clock-name-may = tháng 5
clock-name-june = tháng 6
clock-name-july = tháng 7
clock-name-august = tháng 8
clock-name-september = tháng 9
clock-name-october = tháng 10
clock-name-november = tháng 11
clock-name-december = tháng 12

clock-name-spring = Mùa xuân
clock-name-summer = Mùa hạ
clock-name-autumn = Mùa thu
clock-name-fall = { clock-name-autumn }
clock-name-winter = Mùa đông

clock-name-new-moon = Trăng mới
clock-name-waxing-crescent = Trăng lưỡi liềm đầu tháng
clock-name-first-quarter = Trăng thượng huyền
clock-name-waxing-gibbous = Trăng khuyết đầu tháng
clock-name-full-moon = Trăng tròn
clock-name-waning-gibbous = Trăng khuyết cuối tháng
clock-name-last-quarter = Trăng hạ huyền
clock-name-third-quarter = { clock-name-last-quarter }
clock-name-waning-crescent = Trăng lưỡi liềm cuối tháng
