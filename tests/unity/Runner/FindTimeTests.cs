namespace Shichen.Tests;

/// <summary>FindTime as the inverse of the clock, and against the real daemon.</summary>
internal static class FindTimeTests
{
    private const string UnevenDays = """
        [clock]
        epoch = "2020-03-01T12:00:00Z"
        pace = [{ from = "06:00", lasts = "21m" }, { from = "18:07", lasts = "541s" }]
        """;

    public static void PropertyItInvertsTheClockUnderAnyPaceTransitionHoldAndPause()
    {
        var outcomes = new HashSet<(bool, bool)>();
        Property.Holds(CheckCase, cost: 5);
        Check.Equal(3, outcomes.Count);

        void CheckCase(Random random)
        {
            var legs = RandomCourse(random);
            var plan = new Plan(new Timeline([.. legs]), Daylight.Standard, Labels.Builtin, null, 0, 0, 0, random.OneOf(legs[0].Anchor, 0));
            foreach (var leg in legs)
            {
                var instant = TimeOf(leg.Anchor.Plus(Nanos.Tick - 1 + random.Between(0, random.OneOf(Nanos.Day, 9_999 * Nanos.Day))).ToUtc());
                foreach (var ahead in new[] { 0, 1, random.Between(0, 100_000), random.Between(0, 10_000_000_000_000) })
                {
                    var goal = MinuteAt(instant) + ahead;
                    var day = Exact.FloorDivide(goal, GameTime.MinutesPerDay);
                    var found = plan.FindTime(new Instant(day, Exact.Remainder(goal, GameTime.MinutesPerDay) * Nanos.Minute));
                    var (isPast, neverComes) = (MinuteAt(plan.Start.Plus(-1)) >= goal, MinuteAt(TimeOf(DateTime.MaxValue)) < goal);
                    outcomes.Add((isPast, neverComes));
                    Check.Equal(isPast || neverComes, found is null);
                    if (found is { } time)
                    {
                        Check.That(MinuteAt(TimeOf(time)) >= goal && MinuteAt(TimeOf(time.AddTicks(-1))) < goal);
                        Check.Equal(ahead == 0, time <= instant.ToUtc());
                    }
                }
            }

            long MinuteAt(UnixTime time)
            {
                var now = plan.ReadingAt(time);
                return (now.Day * GameTime.MinutesPerDay) + (now.Hour * 60) + now.Minute;
            }
        }
    }

    public static void PropertyNoPlanAndNoDayOverflowsIt() => Property.Holds(random =>
    {
        var (plan, _) = new RandomPlan(random).Read();
        Check.That(plan.FindTime(new Instant(long.MaxValue, Nanos.Day - Nanos.Minute)) is null && plan.FindTime(new Instant(long.MinValue, 0)) is null);
        var day = random.OneOf(random.Int64(), plan.ReadingAt(RandomLeg.RandomTime(random)).Day);
        Check.That(plan.FindTime(new Instant(day, 0)) is not { } time || plan.ReadingAt(TimeOf(time)).Day >= day);
    });

    public static void ItHasTheDaemonsAnswersThroughAPaceATransitionAHoldAndAPause()
    {
        using var daemon = new Daemon(UnevenDays);
        using var game = new Game(daemon.Address).Connected();
        var tomorrow = DateTime.UtcNow.AddDays(1);
        string[][] commands =
        [
            ["set", "12:00"],
            ["advance", "3d", "--over", "1h"],
            ["hold", "00:00", "--from", $"{tomorrow:O}", "--for", "2h", "--over", "10m"],
            ["pause"],
        ];
        foreach (var command in commands)
        {
            var revision = game.Follower.Plan.Revision;
            daemon.Control(command);
            game.RunUntil(_ => game.Follower.Plan.Revision != revision);
            var today = game.Frame().Day;
            var held = game.Follower.Plan.ReadingAt(TimeOf(tomorrow.AddHours(1))).Day;
            foreach (var day in new[] { today + 1, today + 2, Math.Max(held, today + 1), held + 1, today + 100_000, long.MaxValue })
            {
                foreach (var (hour, minute) in new[] { (0, 0), (6, 1), (23, 59) })
                {
                    var theirs = daemon.When($"day={day}&hour={hour}&minute={minute}")?.Plus(Nanos.Tick - 1).ToUtc();
                    Check.Equal(theirs?.Ticks, game.Follower.FindTime(day, hour, minute)?.Ticks, $"{day} {hour}:{minute} after {command[0]}");
                }
            }
        }
    }

    public static void ItGivesNothingBeforeThePlansStart()
    {
        using var daemon = new Daemon(UnevenDays);
        daemon.Control("set", "12:00");
        using var game = new Game(daemon.Address).Connected();
        var today = game.Frame().Day;
        Check.Equal(DateTimeKind.Utc, game.Follower.FindTime(today, 12)?.Kind);
        Check.That(game.Follower.FindTime(today, 11, 59) is null);
    }

    public static void ItNeedsAPlanAndATimeOfDay()
    {
        using var follower = new Follower(new FollowerOptions());
        follower.SetServerTime(1_700_006_400, 0);
        Check.That(follower.FindTime(follower.Now.Day + 1) is null);
        foreach (var (hour, minute) in new[] { (24, 0), (-1, 0), (0, 60), (0, -1) })
        {
            Check.Throws<ArgumentOutOfRangeException>(() => follower.FindTime(1, hour, minute));
        }
    }

    private static UnixTime TimeOf(DateTime utc) => UnixTime.Earliest.Plus((decimal)utc.Ticks * Nanos.Tick);

    // Each leg goes on from the last: it runs, has a pace, stands as in a hold or a pause, or is a transition to a whole minute.
    private static List<Leg> RandomCourse(Random random)
    {
        var time = (1_700_000_000 * Nanos.Second) + random.Between(0, Nanos.Day);
        decimal game = random.Between(0, 2_000 * Nanos.Day) - (1_000 * Nanos.Day);
        var legs = new List<Leg>();
        for (var left = random.Next(1, 9); left > 0; left--)
        {
            var length = random.Between(Nanos.Second, Nanos.Day);
            var landing = (Math.Ceiling(game / Nanos.Minute) + random.Between(1, 5_000)) * Nanos.Minute;
            var starts = random.ListOf(1, 24, () => random.Next(GameTime.MinutesPerDay)).Distinct().OrderBy(minute => minute);
            var pace = new Pace([.. starts.Select(minute => (minute, random.Between(Nanos.Second, Nanos.Day)))]);
            var start = legs.Count > 0 ? time : UnixTime.Earliest;
            legs.Add(random.OneOf(
                new Leg(start, time, game, random.Between(1, 1_000), random.Between(1, 1_000)),
                new Leg(start, time, game, 1, 1, pace),
                new Leg(start, time, game, 0, 1),
                new Leg(start, time, game, (long)(landing - game), length)));
            time += length;
            game = legs.Last().GameAt(time);
        }

        return legs;
    }
}
