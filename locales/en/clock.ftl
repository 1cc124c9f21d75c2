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
