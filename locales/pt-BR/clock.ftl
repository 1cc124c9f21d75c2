### The minimap clock in Brazilian Portuguese. The wording is model-labelled: corrections are welcome.

# The template. It may use $time, $branch, $branch_index, $hour, $minute, $hh, $mm, $hour12, $meridiem, $period
# and $world.
# Serpente (5) and Cabra (7) are feminine.
table-604 = Hora { $branch_index ->
        [5] da
        [7] da
       *[other] do
    } { $branch } ({ $hour }h)

## The twelve double-hours, from 23:00-01:00 on.

table-1330 = Rato
table-1331 = Boi
table-1332 = Tigre
table-1333 = Coelho
table-1334 = Dragão
table-1335 = Serpente
table-1336 = Cavalo
table-1337 = Cabra
table-1338 = Macaco
table-1339 = Galo
table-1340 = Cão
table-1341 = Porco

## The date, in a world that has a calendar.

# It may use $year, $month, $month_number, $day, $weekday, $season, $month_id, $weekday_id and $season_id.
clock-date = { $day } de { $month } de { $year }

## Names from the config: in lower case, with - for spaces.

clock-name-monday = segunda-feira
clock-name-tuesday = terça-feira
clock-name-wednesday = quarta-feira
clock-name-thursday = quinta-feira
clock-name-friday = sexta-feira
clock-name-saturday = sábado
clock-name-sunday = domingo

clock-name-january = janeiro
clock-name-february = fevereiro
clock-name-march = março
clock-name-april = abril
clock-name-may = maio
clock-name-june = junho
clock-name-july = julho
clock-name-august = agosto
clock-name-september = setembro
clock-name-october = outubro
clock-name-november = novembro
clock-name-december = dezembro

clock-name-spring = Primavera
clock-name-summer = Verão
clock-name-autumn = Outono
clock-name-fall = { clock-name-autumn }
clock-name-winter = Inverno

clock-name-new-moon = Lua nova
clock-name-waxing-crescent = Lua crescente
clock-name-first-quarter = Quarto crescente
clock-name-waxing-gibbous = Crescente gibosa
clock-name-full-moon = Lua cheia
clock-name-waning-gibbous = Minguante gibosa
clock-name-last-quarter = Quarto minguante
clock-name-third-quarter = { clock-name-last-quarter }
clock-name-waning-crescent = Lua minguante
