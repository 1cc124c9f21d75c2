### The minimap clock in English. The wording is model-labelled: corrections are welcome.

# The template. It may use $time, $branch, $branch_index, $hour, $minute, $hh, $mm, $hour12, $meridiem, $period
# and $world.
table-604 = Hour of the { $branch } ({ $hour }h)

## The twelve double-hours, from 23:00-01:00 on.

table-1330 = Rat
table-1331 = Ox
table-1332 = Tiger
table-1333 = Rabbit
table-1334 = Dragon
table-1335 = Snake
table-1336 = Horse
table-1337 = Goat
table-1338 = Monkey
table-1339 = Rooster
table-1340 = Dog
table-1341 = Pig

## The date, in a world that has a calendar.

# It may use $year, $month, $month_number, $day, $weekday, $season, $month_id, $weekday_id and $season_id.
clock-date = { $day } { $month } { $year }

## Names from the config: in lower case, with - for spaces.

clock-name-monday = Monday
clock-name-tuesday = Tuesday
clock-name-wednesday = Wednesday
clock-name-thursday = Thursday
clock-name-friday = Friday
clock-name-saturday = Saturday
clock-name-sunday = Sunday

clock-name-january = January
clock-name-february = February
clock-name-march = March
clock-name-april = April
clock-name-may = May
clock-name-june = June
clock-name-july = July
clock-name-august = August
clock-name-september = September
clock-name-october = October
clock-name-november = November
clock-name-december = December

clock-name-spring = Spring
clock-name-summer = Summer
clock-name-autumn = Autumn
clock-name-fall = Fall
clock-name-winter = Winter

clock-name-new-moon = New Moon
clock-name-waxing-crescent = Waxing Crescent
clock-name-first-quarter = First Quarter
clock-name-waxing-gibbous = Waxing Gibbous
clock-name-full-moon = Full Moon
clock-name-waning-gibbous = Waning Gibbous
clock-name-last-quarter = Last Quarter
clock-name-third-quarter = Third Quarter
clock-name-waning-crescent = Waning Crescent
