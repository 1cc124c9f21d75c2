namespace Shichen.Tests;

/// <summary>What a game master or a translator does reaches the UI.</summary>
internal static class ControlTests
{
    public static void APauseStopsTheClockAndAResumeRunsItOn()
    {
        using var daemon = new Daemon();
        using var game = new Game(daemon.Address).Connected();
        daemon.Control("pause");
        var stoppedAt = daemon.Clock()["phase"].AsDouble();
        var paused = game.RunUntil(now => now.TimeScale == 0 && Math.Abs(now.Phase - stoppedAt) < 1e-12);
        Check.Near(stoppedAt, game.RunUntil(now => now.ServerTime > paused.ServerTime.AddSeconds(0.5)).Phase);

        daemon.Control("resume");
        Check.Equal(6, game.RunUntil(now => now.Day + now.Phase > paused.Day + paused.Phase + 1e-5).TimeScale);
    }

    public static void AJumpSnapsAndFiresEachEventOnce()
    {
        using var daemon = new Daemon();
        daemon.Control("set", "12:00");
        using var game = new Game(daemon.Address).Connected();
        var (texts, periods) = (game.Texts.Count, game.Periods.Count);
        daemon.Control("set", "22:00");
        var night = game.RunUntil(now => now.Hour != 12);
        game.RunUntil(now => now.ServerTime > night.ServerTime.AddSeconds(0.5));

        Check.Equal((22, 1.0, 3), (night.Hour, night.DnFactor, night.IconFrame));
        Check.Equal(1, game.Jumps.Count);
        Check.Equal("亥（22时）", game.Texts.Skip(texts).Single());
        Check.Equal(Period.Night, game.Periods.Skip(periods).Single());
    }

    [Waits]
    public static void AnEasedSetRunsFastAndLandsWithoutTheDaemon()
    {
        using var daemon = new Daemon();
        daemon.Control("pause");
        daemon.Control("set", "12:00");
        using var game = new Game(daemon.Address).Connected();
        daemon.Control("set", "19:00", "--over", "8s");
        game.RunUntil(now => now.TimeScale > 1_000);
        daemon.Kill();

        var landed = game.RunUntil(now => now.TimeScale == 0 && now.Hour == 19);
        Check.Equal((0, "戌（19时）"), (landed.Minute, landed.Text));
        Check.Near(1.0 / 3, landed.DnFactor);
        Check.That(game.Frames.Any(now => now.Hour is > 12 and < 19));
        game.CheckRanSmoothly();
    }

    public static void ALocaleSwapChangesTheTextWithoutAJump()
    {
        using var daemon = new Daemon("", ("locales/eo/clock.ftl", "table-604 = unua { $hour }\n"));
        daemon.Control("set", "12:00");
        using var game = new Game(new FollowerOptions { Addresses = [daemon.Address], Locales = ["xx", "eo"] }).Connected();
        Check.Equal("unua 12", game.Frame().Text);

        daemon.Write("locales/eo/clock.ftl", "table-604 = <b>dua</b> { $hour }\n");
        daemon.Control("reload");
        game.RunUntil(now => now.Text == "<b>dua</b> 12");
        game.CheckRanSmoothly();
    }

    public static void From200MsAwayAnEasedSetLandsWithNoOvershoot()
    {
        using var daemon = DaemonWithMinutes();
        using var proxy = new DelayProxy(daemon.Address, TimeSpan.FromMilliseconds(200));
        using var game = new Game(new FollowerOptions { Addresses = [proxy.Address], Locales = ["eo"] }).Connected();
        var day = game.Frame().Day;
        daemon.Control("set", "22:00", "--over", "1s");
        game.RunUntil(now => now.Hour >= 22 && now.TimeScale == 6);

        Check.That(game.Frames.All(now => (now.Day, now.Hour, now.Minute).CompareTo((day, 22, 0)) <= 0));
        Check.That(game.Frames.All(TextIsItsMinute));
        game.CheckRanSmoothly();
    }

    [Waits]
    public static void EveryTextIsRightAfterTheDaemonDiesInATransition()
    {
        using var daemon = DaemonWithMinutes();
        using var game = new Game(new FollowerOptions { Addresses = [daemon.Address], Locales = ["eo"] }).Connected();
        daemon.Control("set", "22:00", "--over", "4s");
        game.RunUntil(now => now.TimeScale > 6);
        daemon.Kill();
        var landed = Nanos.FromUtc(game.RunUntil(now => now.TimeScale == 6).ServerTime);

        Check.That(game.Frames.All(TextIsItsMinute));
        game.CheckRanSmoothly();
        for (var minutes = 0; minutes < 3_000; minutes++)
        {
            // A game minute lasts ten seconds.
            var later = game.Follower.Plan.ReadingAt(landed + ((1 + (minutes * 10)) * Nanos.Second));
            Check.Equal($"{(22 + (minutes / 60)) % 24:00}:{minutes % 60:00}", later.Text);
        }
    }

    [Waits]
    public static void CommandsCauseNoCalls()
    {
        using var daemon = DaemonWithMinutes();
        using var game = new Game(new FollowerOptions { Addresses = [daemon.Address], Locales = ["eo"] }).Connected();
        game.RunUntilAtRest();
        var calls = daemon.Calls();
        for (var hour = 1; hour < 24; hour++)
        {
            daemon.Control("set", $"{hour}:00", "--over", $"{hour % 2}ms");
            game.RunUntil(now => now.Hour == hour);
        }

        Check.Equal(calls, daemon.Calls());
    }

    public static void AWorldHasItsOwnDaylight()
    {
        using var daemon = new Daemon("[worlds.still]\nfrozen_at = \"17:00\"\ndusk = [\"16:00\", \"20:00\"]\nsunset = \"22:00\"");
        using var game = new Game(new FollowerOptions { Addresses = [daemon.Address], World = "still" }).Connected();
        var now = game.Frame();
        Check.Equal((Period.Dusk, 0.25, 35.0, 0.0), (now.Period, now.DnFactor, now.SunPitchDegrees, now.TimeScale));
    }

    public static void TheDaemonsTimeWinsOverTheDevicesAndTheGames()
    {
        using var daemon = new Daemon();
        daemon.Control("report", "--time", $"{DateTimeOffset.UtcNow.ToUnixTimeSeconds() + 60}", "--bias=-420");
        using var game = new Game(daemon.Address).Connected();
        game.Follower.SetServerTime(1_700_000_000, 0);
        game.RunUntilInStepWith(daemon);
        Check.That(game.Frame().ServerTime > DateTime.UtcNow.AddSeconds(30));
        Check.Eventually(() => daemon.Clock()["text"].Text == game.Frame().Text);

        daemon.Control("report", "--time", $"{DateTimeOffset.UtcNow.ToUnixTimeSeconds() - 60}");
        game.RunUntilInStepWith(daemon);
        Check.That(game.Frame().ServerTime < DateTime.UtcNow.AddSeconds(-30));
        Check.Equal(1, game.Jumps.Count);
    }

    private static Daemon DaemonWithMinutes()
    {
        var daemon = new Daemon("", ("locales/eo/clock.ftl", "table-604 = { $hh }:{ $mm }\n"));
        daemon.Control("report", "--time", "1700006400", "--bias", "0");
        return daemon;
    }

    private static bool TextIsItsMinute(Reading reading) => reading.Text == $"{reading.Hour:00}:{reading.Minute:00}";
}
