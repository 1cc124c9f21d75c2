using System.Numerics;

namespace Shichen.Tests;

/// <summary>Almanacs from anywhere in the allowed ranges, against arithmetic that shares no code with the package.</summary>
internal static class AlmanacPropertyTests
{
    public static void ACalendarGivesTheDateAndTheDaylightOfAnyDay() => Property.Holds(random =>
    {
        var written = new RandomAlmanac(random);
        var calendar = written.Read().Almanac!.Calendar!;
        var day = RandomAlmanac.RandomDay(random);
        var date = calendar.DateOn(day, DateTexts.None);
        Check.Equal(written.Calendar.DateOn(day), (date.Year, date.Month, date.Day, date.Weekday, date.Season));
        Check.Equal(written.Calendar.DaylightOn(day), calendar.DaylightOn(day));
    });

    public static void ADateHasTheTextThatWasSentOrIsJoined() => Property.Holds(random =>
    {
        var written = new RandomAlmanac(random);
        var parts = written.Read();
        var isFirstDayReachable = BigInteger.Abs(written.FirstDay) < 22_000_000_000_000;
        var start = isFirstDayReachable ? written.FirstDay - 1 : RandomAlmanac.RandomDay(random);
        for (var day = start; day < start + 6; day++)
        {
            var date = parts.Almanac!.Calendar!.DateOn(day, parts.DateTexts!);
            var index = day - (BigInteger)written.FirstDay;
            var wasSent = index >= 0 && index < written.Texts.Count;
            Check.Equal(wasSent ? written.Texts[(int)index] : $"{date.Day} {date.Month.Text} {date.Year}", date.Text);
        }
    });

    public static void ACycleGivesThePhaseAndTheProgressOfAnyTime() => Property.Holds(random =>
    {
        var (written, cycle, game) = RandomCycleAndTime(random);
        var time = new GameTime((decimal)game);
        Check.Equal(written.PhaseAt(game), cycle.PhaseAt(time));
        Check.Near(written.ProgressAt(game), cycle.ProgressAt(time));
    });

    public static void ACycleKeepsItsPhaseUntilItsNextChange() => Property.Holds(random =>
    {
        var (written, cycle, game) = RandomCycleAndTime(random);
        var phase = written.PhaseAt(game);
        if (cycle.NextChange(new GameTime((decimal)game)) is not { } change)
        {
            Check.That(written.PhaseCount == 1 || written.IsDaily);
            Check.Equal(phase, written.PhaseAt(game + (random.Between(0, 63) * Nanos.Day)));
            return;
        }

        var wait = (BigInteger)change - game;
        Check.That(wait > 0 && written.PhaseAt(game + wait).Number != phase.Number);
        Check.Equal(phase, written.PhaseAt(game + wait - 1));
        Check.Equal(phase, written.PhaseAt(game + (wait * random.Next(100) / 100)));
        Check.That(cycle.ProgressAt(new GameTime(change - 1)) < 1);
    });

    private static (RandomCycle Written, Cycle Read, BigInteger Game) RandomCycleAndTime(Random random)
    {
        var almanac = new RandomAlmanac(random);
        var index = random.Next(almanac.Cycles.Count);
        var game = ((BigInteger)RandomAlmanac.RandomDay(random) * Nanos.Day) + random.Between(0, Nanos.Day - 1);
        return (almanac.Cycles[index], almanac.Read().Almanac!.Cycles[index], game);
    }
}
