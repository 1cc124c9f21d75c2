extends "suite.gd"
## Seeded properties of the exact arithmetic.

var _random := RandomNumberGenerator.new()


func _init() -> void:
	_random.seed = 604


func test_mul_div_agrees_with_long_multiplication() -> void:
	for case in 3000:
		var c := _term(17)
		var a := _term(17) % c
		var b := _term(17)
		var quotient := 0
		var rest := 0
		for bit in range(57, -1, -1):
			rest = 2 * rest + (a if (b >> bit) & 1 else 0)
			quotient = 2 * quotient + Instant.floor_div(rest, c)
			rest %= c
		context = "%d * %d / %d" % [a, b, c]
		same(Instant.mul_div(a, b, c), quotient, "the quotient")
		same(Instant.mul_div(-a, b, c), -quotient - signi(rest), "the negative quotient")


func test_find_time_is_the_inverse_of_the_clock() -> void:
	var found := 0
	for case in 400:
		var origin := _random.randi_range(0, 250_000) * 1_000_000_000_000
		var plan := _random_plan(origin)
		for attempt in 10:
			var sample := origin + _term(13) - _term(11)
			var game := plan.game_time(sample)
			var goal := Instant.new(game.minutes + _random.randi_range(0, 1), 0)
			var minute := posmod(goal.minutes, 1440)
			var usec := plan.find_time(goal.day(), Instant.floor_div(minute, 60), minute % 60)
			context = "minute %d of %s" % [goal.minutes, plan.legs_json]
			if usec == -1:
				var is_past := not plan.game_time(maxi(plan.start_usec, 0) - 1).is_before(goal)
				check(is_past or plan.game_time(Instant.LAST_USEC).is_before(goal), "it has a time")
			else:
				check(usec >= plan.start_usec, "it is within the plan")
				check(not plan.game_time(usec).is_before(goal), "it is reached then")
				check(plan.game_time(usec - 1).is_before(goal), "it is not reached sooner")
				found += 1
	check(found > 1000 and found < 3900, "there are cases of both kinds")


func test_find_time_refuses_what_is_no_time() -> void:
	var now := Follower.read_default(0)
	same(now.find_time(1, 6, 0), 5 * 3_600_000_000, "day 1 at 06:00")
	same(now.find_time(0, 0, 0), 0, "the start of 1970")
	for time: Array in [[-1, 23, 59], [1, 24, 0], [1, 0, 60], [1, -1, 0], [1 << 62, 0, 0]]:
		same(now.find_time.callv(time), -1, str(time))


# Returns a number from 1 to a power of ten, and any length is as likely.
func _term(max_digits: int) -> int:
	var wide := (_random.randi() << 31) ^ _random.randi()
	return 1 + wide % 10 ** _random.randi_range(1, max_digits)


# Each leg goes on from where the one before has come to.
func _random_plan(origin: int) -> Plan:
	var json := {serverTime = timestamp(origin), daylight = {sunset = "1000"}}
	if _random.randf() < 0.5:
		json.startTime = timestamp(origin)
	var legs: Array[Dictionary] = []
	json.legs = legs
	var plan: Plan = null
	var start := origin
	var game := Instant.new(_term(14) - _term(14), _term(10))
	for i in _random.randi_range(1, 4):
		var denominator := _term(17)
		var numerator := mini(_term(17), mini(denominator, 10 ** 12) * 10 ** 5)
		var leg := {
			startTime = timestamp(start) if legs else "",
			anchorTime = timestamp(start),
			anchorDay = str(game.day()),
			anchorNanos = str(posmod(game.minutes, 1440) * Instant.NANOS_PER_MINUTE + game.nanos),
			rateNumerator = str(numerator if _random.randf() < 0.8 else 0),
			rateDenominator = str(denominator),
			pace = _random_pace() if _random.randf() < 0.4 else [],
		}
		if not legs:
			leg.erase("startTime")
		legs.append(leg)
		var fields := Fields.new(json)
		plan = Plan.new(fields, Follower._default_plan.labels, null)
		same(fields.faults, [], "the plan's faults")
		start += _term(12)
		game = plan.game_time(start)
	return plan


func _random_pace() -> Array[Dictionary]:
	var pace: Array[Dictionary] = []
	var minute := _random.randi_range(0, 700)
	while minute < 1440 and pace.size() < 24:
		pace.append({startMinute = str(minute), realNanos = str(1_000_000 + _term(15))})
		minute += _term(3)
	return pace
