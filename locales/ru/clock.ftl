### The minimap clock in Russian. The wording is model-labelled: corrections are welcome.

# The template. It may use $time, $branch, $branch_index, $hour, $minute, $hh, $mm, $hour12, $meridiem, $period
# and $world.
table-604 = Час { $branch } ({ $hour } ч)

## The twelve double-hours, from 23:00-01:00 on. The names are in the genitive.

table-1330 = Крысы
table-1331 = Быка
table-1332 = Тигра
table-1333 = Кролика
table-1334 = Дракона
table-1335 = Змеи
table-1336 = Лошади
table-1337 = Козы
table-1338 = Обезьяны
table-1339 = Петуха
table-1340 = Собаки
table-1341 = Свиньи

## The date, in a world that has a calendar.

# It may use $year, $month, $month_number, $day, $weekday, $season, $month_id, $weekday_id and $season_id.
# In a date, a month takes the genitive.
clock-date = { $day } { $month_id ->
        [january] января
        [february] февраля
        [march] марта
        [april] апреля
        [may] мая
        [june] июня
        [july] июля
        [august] августа
        [september] сентября
        [october] октября
        [november] ноября
        [december] декабря
       *[other] { $month }
    } { $year } г.

## Names from the config: in lower case, with - for spaces.

clock-name-monday = понедельник
clock-name-tuesday = вторник
clock-name-wednesday = среда
clock-name-thursday = четверг
clock-name-friday = пятница
clock-name-saturday = суббота
clock-name-sunday = воскресенье

clock-name-january = январь
clock-name-february = февраль
clock-name-march = март
clock-name-april = апрель
clock-name-may = май
clock-name-june = июнь
clock-name-july = июль
clock-name-august = август
clock-name-september = сентябрь
clock-name-october = октябрь
clock-name-november = ноябрь
clock-name-december = декабрь

clock-name-spring = Весна
clock-name-summer = Лето
clock-name-autumn = Осень
clock-name-fall = { clock-name-autumn }
clock-name-winter = Зима

clock-name-new-moon = Новолуние
clock-name-waxing-crescent = Растущий серп
clock-name-first-quarter = Первая четверть
clock-name-waxing-gibbous = Растущая луна
clock-name-full-moon = Полнолуние
clock-name-waning-gibbous = Убывающая луна
clock-name-last-quarter = Последняя четверть
clock-name-third-quarter = { clock-name-last-quarter }
clock-name-waning-crescent = Убывающий серп
