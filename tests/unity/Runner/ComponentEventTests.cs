using UnityEngine;
using static Shichen.Tests.Components;

namespace Shichen.Tests;

/// <summary>The component's beginnings and ends, with the real daemon and stand-ins for Unity.</summary>
internal static class ComponentEventTests
{
    // It starts at noon on day 0, and is too slow to change by itself.
    private static string Config => $$"""
        [clock]
        epoch = {{DateTimeOffset.UtcNow.ToUnixTimeSeconds()}}
        game_offset = "12h"
        time_scale = 0.001
        events.bell = { time = ["15:00", "15:01"] }
        events.fair = { time = ["10:00", "22:00"] }
        events.lunch = { time = ["11:00", "13:00"] }
        events.market = { time = ["20:00", "02:00"] }
        """;

    public static void TheFirstPlanAndEachJumpFireWhatDiffers()
    {
        using var daemon = new Daemon(Config);
        var clock = Enabled([daemon.Address]);
        var heard = Listen(clock);
        CheckHeard(clock, heard, "+lunch/0 +fair/0");
        daemon.Control("set", "21:00");
        CheckHeard(clock, heard, "-lunch/0 +market/0");
        daemon.Control("reset", "--to-formula");
        CheckHeard(clock, heard, "-market/0 +lunch/0");
        Send(clock, "OnDisable");
    }

    public static void DisablingEndsAllAndEnablingBeginsThemAgain()
    {
        using var daemon = new Daemon(Config);
        var clock = Enabled([daemon.Address]);
        var heard = Listen(clock);
        for (var round = 0; round < 2; round++)
        {
            CheckHeard(clock, heard, "+lunch/0 +fair/0");
            Check.Equal(0, Allocations.During(UpdateOf(clock)));
            Send(clock, "OnDisable");
            Check.Equal("-lunch/0 -fair/0", Drain(heard));
            Send(clock, "OnEnable");
        }

        Send(clock, "OnDisable");
        Check.Equal("", Drain(heard));
    }

    public static void AChangeOfLocaleFiresNothing()
    {
        using var daemon = new Daemon(Config, ("locales/eo/clock.ftl", "table-604 = { $hour }\nclock-name-lunch = tagmanĝo\n"));
        var clock = Enabled([daemon.Address]);
        var heard = Listen(clock);
        CheckHeard(clock, heard, "+lunch/0 +fair/0");

        // The new follower has no plan for as long as the daemon is away.
        daemon.Kill();
        using var game = new Game(new FollowerOptions { Addresses = [daemon.Address], Locales = ["eo"] });
        clock.Show(game.Follower);
        Send(clock, "Update");
        daemon.Start();
        game.Connected();
        Send(clock, "Update");
        Check.Equal("", Drain(heard));

        var last = default(Occurrence);
        clock.OccurrenceEnded.AddListener(ended => last = ended);
        daemon.Control("set", "14:00");
        CheckHeard(clock, heard, "-lunch/0");
        Check.Equal(("tagmanĝo", TimeSpan.Zero), (last.Event.Text, last.EndsIn));
    }

    public static void AListenerThatDisablesTheComponentLeavesNothingUnderWay()
    {
        using var daemon = new Daemon(Config);
        var clock = Enabled([daemon.Address]);
        clock.OccurrenceBegan.AddListener(_ => Send(clock, "OnDisable"));
        CheckHeard(clock, Listen(clock), "+lunch/0 +fair/0 -lunch/0 -fair/0");
    }

    public static void AListenerThatThrowsIsLoggedAndCostsNoOtherOccurrence()
    {
        using var daemon = new Daemon(Config);
        var clock = Enabled([daemon.Address]);
        var heard = Listen(clock);
        clock.OccurrenceEnded.AddListener(ended => throw new InvalidOperationException(ended.Event.Name));
        CheckHeard(clock, heard, "+lunch/0 +fair/0");
        Debug.Logged.Clear();
        Send(clock, "OnDisable");
        Check.Equal(("-lunch/0 -fair/0", "exception: lunch exception: fair"), (Drain(heard), Drain(Debug.Logged)));
    }

    private static List<string> Listen(MinimapClock clock)
    {
        var heard = new List<string>();
        clock.OccurrenceBegan.AddListener(began => heard.Add($"+{began.Id}"));
        clock.OccurrenceEnded.AddListener(ended => heard.Add($"-{ended.Id}"));
        return heard;
    }

    // Runs frames until one fires, and then one more.
    private static void CheckHeard(MinimapClock clock, List<string> heard, string wanted)
    {
        Check.Eventually(() => Send(clock, "Update") is null && heard.Count > 0);
        Send(clock, "Update");
        Check.Equal(wanted, Drain(heard));
    }

    private static string Drain(List<string> lines)
    {
        var joined = string.Join(" ", lines);
        lines.Clear();
        return joined;
    }
}
