extends RefCounted
## An exact time or span, in game time or server time. Either can be too long for 64 bits of
## nanoseconds, so this has whole minutes and the rest. It never changes once it is made.

const Instant := preload("instant.gd")

const NANOS_PER_MINUTE := 60_000_000_000
const USEC_PER_MINUTE := 60_000_000
const MINUTES_PER_DAY := 1440
## No daemon tells of a game day further from day 0.
const MAX_DAY := 1_000_000_000_000_000
## Quotients stop here, so that a sum of a few does not overflow.
const MAX_QUOTIENT := 2e18

## The last microsecond of the year 9999, and the first of the year 1, in Unix time.
const LAST_USEC := 253_402_300_799_999_999
const FIRST_USEC := -62_135_596_800_000_000
## These stand for all times after and before those.
const NEVER := LAST_USEC + 1
const LONG_PAST := FIRST_USEC - 1

var minutes: int
## From 0 to under a minute, also when [member minutes] is negative.
var nanos: int


func _init(whole_minutes: int, more_nanos: int) -> void:
	minutes = whole_minutes + floor_div(more_nanos, NANOS_PER_MINUTE)
	nanos = posmod(more_nanos, NANOS_PER_MINUTE)


static func from_usec(usec: int) -> Instant:
	return Instant.new(floor_div(usec, USEC_PER_MINUTE), posmod(usec, USEC_PER_MINUTE) * 1000)


## Returns a span of [code]a * b[/code] nanoseconds.
static func product(a: int, b: int) -> Instant:
	var whole := mul_div(a, b, NANOS_PER_MINUTE)
	return Instant.new(whole, a * b - whole * NANOS_PER_MINUTE)


## Divides by a positive number and rounds down, also below zero.
static func floor_div(a: int, b: int) -> int:
	@warning_ignore("integer_division")
	return a / b - int(a % b < 0)


## Returns [code]floor(a * b / c)[/code], exactly for a product of up to 1e34.
##
## Floats come close. What they miss by fits in 64 bits, so integers that wrap around find it.
## For the same reason, [code]a * b - quotient * c[/code] gives a caller the true remainder.
static func mul_div(a: int, b: int, c: int) -> int:
	var guess := float(a) * float(b) / float(c)
	if absf(guess) > MAX_QUOTIENT:
		return int(signf(guess) * MAX_QUOTIENT)
	return int(guess) + floor_div(a * b - int(guess) * c, c)


func plus(other: Instant) -> Instant:
	return Instant.new(minutes + other.minutes, nanos + other.nanos)


func minus(other: Instant) -> Instant:
	return Instant.new(minutes - other.minutes, nanos - other.nanos)


## Multiplies by a fraction whose terms are at most 1e17, and rounds down.
func scaled(numerator: int, denominator: int) -> Instant:
	var whole := mul_div(minutes, numerator, denominator)
	var rest := minutes * numerator - whole * denominator
	var part := numerator % denominator
	var more := mul_div(rest, NANOS_PER_MINUTE, denominator) + mul_div(nanos, part, denominator)
	more += floor_div(rest * NANOS_PER_MINUTE + nanos * part - more * denominator, denominator)
	return Instant.new(whole, more).plus(product(nanos, floor_div(numerator, denominator)))


func is_before(other: Instant) -> bool:
	return minutes < other.minutes or (minutes == other.minutes and nanos < other.nanos)


func equals(other: Instant) -> bool:
	return minutes == other.minutes and nanos == other.nanos


func later(other: Instant) -> Instant:
	return other if is_before(other) else self


func day() -> int:
	return floor_div(minutes, MINUTES_PER_DAY)


func seconds_since(other: Instant) -> float:
	return (minutes - other.minutes) * 60.0 + (nanos - other.nanos) / 1e9


## Rounds a server time up to microseconds, from [constant LONG_PAST] to [constant NEVER].
func to_usec() -> int:
	var near_minutes := clampi(minutes, -10_000_000_000, 10_000_000_000)
	return clampi(near_minutes * USEC_PER_MINUTE - floor_div(-nanos, 1000), LONG_PAST, NEVER)
