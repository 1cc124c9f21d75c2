extends RefCounted
## Measures server time: first by a series of round trips, and then by the stream's heartbeats.
##
## All times are in microseconds. [code]now[/code] is the monotonic clock, and an offset is server
## time less that.

const Plan := preload("plan.gd")

const MSEC := 1000
const SECOND := 1_000_000
const AT_ONCE := 0
const AT_REST := 1 << 62
const MAX_DRIFT_PPM := 200
const LONG_SERIES := 12
## A heartbeat that is further than this from the line is late, or early.
const TOLERANCE := 25 * MSEC

var offset := 0
## The step of server time under which [member offset] holds.
var step_id := ""
## When the next round trip is due: a time, [constant AT_ONCE] or [constant AT_REST].
var call_at := AT_ONCE

# A call that was made before this may have measured another server time.
var _valid_from := 0

# The series under way: how long each call took, and its bounds on the offset.
var _calls: Array[int] = []
var _low: int
var _high: int
var _bounded_at: int
var _gap: int

# What the last series found, and the heartbeats since.
var _was_short := false
var _delay: int
var _samples: Array[Line] = []
var _line: Line
var _is_first_plan: bool
var _late_count: int


func take_round_trip(server_time: int, its_step_id: String, sent: int, now: int) -> void:
	if sent < _valid_from:
		return
	if its_step_id != step_id:
		_forget()
		step_id = its_step_id
	var low := server_time - now
	var high := server_time - sent
	if call_at == AT_REST and _was_short:
		var expected := _line.at(now)
		if expected >= low and expected <= high and absi(low + _delay - expected) <= 2 * MSEC:
			return

	if not _narrow(low, high, now):
		_calls.clear()
		_low = low
		_high = high
		_gap = SECOND
	_calls.append(now - sent)
	_gap = SECOND if _count_within(1, 50 * MSEC) == 1 else mini(2 * _gap, 30 * SECOND)
	if (
		_high - _low <= 2 * MSEC
		or _count_within(3, 4 * MSEC) == 3
		or (_calls.size() >= LONG_SERIES and _count_within(LONG_SERIES, 50 * MSEC) >= 6)
	):
		_end_series(now)
	else:
		call_at = now + randi_range(_gap >> 1, _gap)
		_choose_offset(now)


## [param previous] is the plan before on the same stream, or null.
func take_plan(plan: Plan, previous: Plan, now: int) -> void:
	# A plan cannot arrive before it is sent.
	var low := plan.sent_usec - now
	if plan.step_id != step_id:
		step_id = plan.step_id
		start_over(low, now)
	elif _calls:
		if _narrow(low, AT_REST, now):
			_choose_offset(now)
		else:
			start_over(low, now)
	elif _line:
		var is_same_step := previous and previous.step_id == plan.step_id
		var slew := roundi((plan.slew_nanos - previous.slew_nanos) / 1e3) if is_same_step else 0
		var is_heartbeat := previous and previous.revision == plan.revision
		_take_sample(Line.new(now, low + _delay), slew, is_heartbeat)
	else:
		offset = maxi(offset, low)


## Drops all that was measured, and goes by a guess until the round trip that is now due.
func start_over(guess: int, now: int) -> void:
	_forget()
	offset = guess
	_valid_from = now


func _forget() -> void:
	_calls.clear()
	_line = null
	call_at = AT_ONCE


# Returns false if there is no series, or if its bounds and these have nothing in common.
func _narrow(low: int, high: int, now: int) -> bool:
	var drift := roundi((now - _bounded_at) * MAX_DRIFT_PPM / 1e6)
	_low = maxi(_low - drift, low)
	_high = mini(_high + drift, high)
	_bounded_at = now
	return _calls and _low <= _high


# Counts those of the last calls that took at most so much longer than the bounds are wide.
func _count_within(last: int, margin: int) -> int:
	var most := _high - _low + margin
	return _calls.slice(-last).filter(func(took: int) -> bool: return took <= most).size()


func _choose_offset(now: int) -> void:
	offset = (_low + _high) >> 1
	if _line and _calls.size() <= LONG_SERIES and _line.at(now) >= _low and _line.at(now) <= _high:
		offset = _line.at(now)


func _end_series(now: int) -> void:
	offset = (_low + _high) >> 1
	call_at = AT_REST
	_was_short = _calls.size() < LONG_SERIES
	_calls.clear()
	_delay = (_high - _low) >> 1
	_line = Line.new(now, offset)
	_samples = [Line.new(now, offset)]
	_is_first_plan = true
	_late_count = 0


func _take_sample(sample: Line, slew: int, is_heartbeat: bool) -> void:
	if _is_first_plan:
		# The round trips may have seen any part of this slew.
		if absi(slew) > TOLERANCE:
			call_at = AT_ONCE
	else:
		for earlier in _samples:
			earlier.offset += slew
		_line.offset += slew
	_is_first_plan = false

	var early_by := sample.offset - _line.at(sample.time)
	if early_by < -TOLERANCE:
		_late_count += int(is_heartbeat)
	else:
		_late_count = 0
		_samples.append(sample)
		_samples = _samples.slice(-64)
		_line = _fit()
	if early_by > TOLERANCE or _late_count >= 10:
		call_at = AT_ONCE
	offset = _line.at(sample.time)


# Weighs, for each drift, the lowest line that no sample lies above, by how close it is to them.
func _fit() -> Line:
	var last := _samples[-1]
	var drifts := range(-MAX_DRIFT_PPM, MAX_DRIFT_PPM + 1, 4)
	var heights: Array[float] = []
	var distances: Array[float] = []
	for ppm: int in drifts:
		var top := -INF
		var sum := 0.0
		for sample in _samples:
			var height := sample.offset - last.offset + (last.time - sample.time) * ppm / 1e6
			top = maxf(top, height)
			sum += height
		heights.append(top)
		distances.append(top - sum / _samples.size() + 0.1 * MSEC)

	var least: float = distances.min()
	var total := 0.0
	var mean_height := 0.0
	var mean_ppm := 0.0
	for i in drifts.size():
		var weight := pow(least / distances[i], _samples.size() - 1)
		total += weight
		mean_height += weight * heights[i]
		mean_ppm += weight * drifts[i]
	return Line.new(last.time, last.offset + roundi(mean_height / total), mean_ppm / total)


## An offset at one time, and how it drifts from there.
class Line:
	var time: int
	var offset: int
	var ppm: float

	func _init(its_time: int, its_offset: int, its_ppm := 0.0) -> void:
		time = its_time
		offset = its_offset
		ppm = its_ppm

	func at(now: int) -> int:
		return offset + roundi((now - time) * ppm / 1e6)
