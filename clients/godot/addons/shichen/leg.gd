extends RefCounted
## A span of server time in which game time runs at one rate, or at one pace.

const Fields := preload("fields.gd")
const Instant := preload("instant.gd")

const MAX_TERM := 100_000_000_000_000_000
const NANOS_PER_DAY := Instant.MINUTES_PER_DAY * Instant.NANOS_PER_MINUTE

var start_usec := Instant.LONG_PAST

var _anchor_time: Instant
var _anchor_game: Instant
var _numerator: int
var _denominator: int
var _pace: Pace


func _init(fields: Fields) -> void:
	if fields.has("startTime"):
		start_usec = fields.time("startTime").to_usec()
	var day := fields.integer("anchorDay", -Instant.MAX_DAY, Instant.MAX_DAY)
	var nanos := fields.integer("anchorNanos", 0, NANOS_PER_DAY - 1)
	_anchor_game = Instant.new(day * Instant.MINUTES_PER_DAY, nanos)
	_anchor_time = fields.time("anchorTime")
	_numerator = fields.integer("rateNumerator", 0, MAX_TERM)
	_denominator = fields.integer("rateDenominator", 1, MAX_TERM)
	if fields.list("pace"):
		_pace = Pace.new(fields, _anchor_game)


func game_time(usec: int) -> Instant:
	var elapsed := Instant.from_usec(usec).minus(_anchor_time)
	if _pace:
		return _pace.game_time(elapsed)
	return _anchor_game.plus(elapsed.scaled(_numerator, _denominator))


## Returns the first microsecond at which this leg's rule gives [param goal] or more, whether or
## not the leg is in force then.
func usec_of(goal: Instant) -> int:
	if _pace:
		return _anchor_time.plus(_pace.time_until(goal)).to_usec()
	if _numerator == 0:
		return Instant.NEVER if _anchor_game.is_before(goal) else Instant.LONG_PAST
	# To round the way back down is to round the way there up.
	return _anchor_time.minus(_anchor_game.minus(goal).scaled(_denominator, _numerator)).to_usec()


func rate(game: Instant) -> float:
	return _pace.rate(game) if _pace else float(_numerator) / _denominator


## A game day that is cut into stretches. Here a day begins with its first stretch.
class Pace:
	var _first_minute: int
	# The nanoseconds into the day at which each stretch starts, and last the day's length.
	var _game_starts := PackedInt64Array()
	var _real_starts := PackedInt64Array([0])
	# The anchor's day, and its real nanoseconds into that.
	var _day: int
	var _position: int
	# The fraction of a nanosecond that the position leaves out.
	var _rest: int
	var _rest_denominator: int

	func _init(leg: Fields, anchor: Instant) -> void:
		var stretches := leg.messages("pace")
		_first_minute = stretches[0].minute_of_day("startMinute")
		for stretch in stretches:
			var minute := stretch.minute_of_day("startMinute") - _first_minute
			var start := minute * Instant.NANOS_PER_MINUTE
			leg.require(_game_starts.is_empty() or start > _game_starts[-1], "pace")
			_game_starts.append(start)
			var lasts := stretch.integer("realNanos", 1, 1000 * NANOS_PER_DAY)
			_real_starts.append(_real_starts[-1] + lasts)
		_game_starts.append(NANOS_PER_DAY)
		leg.require(stretches.size() <= 24 and _real_starts[-1] <= MAX_TERM, "pace")
		if leg.faults:
			return
		var i := _stretch_at(anchor)
		var into := _into_day(anchor) - _game_starts[i]
		var real := Instant.mul_div(into, _real(i), _game(i))
		_day = _day_of(anchor)
		_position = _real_starts[i] + real
		_rest = into * _real(i) - real * _game(i)
		_rest_denominator = _game(i)

	func game_time(elapsed: Instant) -> Instant:
		var length := _real_starts[-1]
		var days := Instant.mul_div(elapsed.minutes, Instant.NANOS_PER_MINUTE, length)
		var position := elapsed.minutes * Instant.NANOS_PER_MINUTE - days * length
		position += elapsed.nanos + _position
		var day := _day + days + Instant.floor_div(position, length)
		position = posmod(position, length)

		var i := _real_starts.bsearch(position, false) - 1
		var real := position - _real_starts[i]
		var into := Instant.mul_div(real, _game(i), _real(i))
		into += Instant.floor_div(real * _game(i) - into * _real(i) + _carry(i), _real(i))
		var midnight := clampi(day, -Instant.MAX_DAY, Instant.MAX_DAY) * Instant.MINUTES_PER_DAY
		return Instant.new(midnight + _first_minute, _game_starts[i] + into)

	## Returns the real time from the anchor until [param goal], rounded up.
	func time_until(goal: Instant) -> Instant:
		var i := _stretch_at(goal)
		var into := _into_day(goal) - _game_starts[i]
		var real := Instant.mul_div(into, _real(i), _game(i))
		if into * _real(i) - real * _game(i) > _carry(i):
			real += 1
		var days := Instant.product(_day_of(goal) - _day, _real_starts[-1])
		return days.plus(Instant.new(0, _real_starts[i] + real - _position))

	func rate(game: Instant) -> float:
		var i := _stretch_at(game)
		return float(_game(i)) / _real(i)

	func _game(stretch: int) -> int:
		return _game_starts[stretch + 1] - _game_starts[stretch]

	func _real(stretch: int) -> int:
		return _real_starts[stretch + 1] - _real_starts[stretch]

	func _carry(stretch: int) -> int:
		return Instant.mul_div(_rest, _game(stretch), _rest_denominator)

	func _day_of(game: Instant) -> int:
		return Instant.floor_div(game.minutes - _first_minute, Instant.MINUTES_PER_DAY)

	func _into_day(game: Instant) -> int:
		var minute := posmod(game.minutes - _first_minute, Instant.MINUTES_PER_DAY)
		return minute * Instant.NANOS_PER_MINUTE + game.nanos

	func _stretch_at(game: Instant) -> int:
		return _game_starts.bsearch(_into_day(game), false) - 1
