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
