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
