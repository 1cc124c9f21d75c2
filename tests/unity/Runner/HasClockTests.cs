using TMPro;
using UnityEngine;
using UnityEngine.UI;
using static Shichen.Tests.Components;

namespace Shichen.Tests;

/// <summary>A clock that is not the world's is never drawn.</summary>
internal static class HasClockTests
{
    private const string Isle = """
        [worlds.isle]
        frozen_at = "12:00"
        calendar.months = [{ name = "Thaw", days = 4 }]
        cycles.moon = { length = "2d", phases = ["new moon", "full moon"] }
        events.fair = { time = ["10:00", "22:00"] }
        """;

    public static void ItComesWithTheFirstPlanAndOutlastsTheDaemon()
    {
        using var daemon = new Daemon();
        daemon.Kill();
        using var game = new Game(daemon.Address);
        Check.That(!game.RunUntil(ConnectionState.Disconnected).HasClock && !game.Follower.HasClock);
        daemon.Start();
        Check.That(game.RunUntil(ConnectionState.Connected).HasClock);
        daemon.Kill();
        Check.That(game.RunUntil(ConnectionState.Disconnected).HasClock && game.Follower.HasClock);
    }

    public static void ARefusalOutranksSetServerTimeUntilAPlanComes()
    {
        using var daemon = new Daemon();
        daemon.Kill();
        using var game = new Game(new FollowerOptions { Addresses = [daemon.Address], World = "isle" });
        game.Follower.SetServerTime(1_700_006_400, 0);
        Check.That(game.Follower.HasClock);

        daemon.Start();
        Check.That(!game.RunUntil(ConnectionState.Refused).HasClock);
        daemon.Kill();
        game.RunUntil(ConnectionState.Disconnected);
        game.Follower.SetServerTime(1_700_006_400, 0);
        Check.That(!game.Follower.HasClock);

        daemon.Configure(Isle);
        daemon.Start();
        Check.That(game.RunUntil(ConnectionState.Connected).HasClock);
    }

    public static void ARefusalCountsUnlessAnotherAddressHasTheWorld()
    {
        using Daemon without = new(), with = new(Isle);
        using var game = new Game(new FollowerOptions { Addresses = [without.Address, with.Address], World = "isle" });
        game.Follower.SetServerTime(1_700_006_400, 0);
        game.RunUntil(ConnectionState.Connected);
        Check.That(game.Frames.All(frame => frame.HasClock));

        with.Kill();
        using var late = new Game(new FollowerOptions { Addresses = [without.Address, with.Address], World = "isle" });
        late.RunUntil(ConnectionState.Refused);
        Check.That(!game.RunUntil(ConnectionState.Refused).HasClock);
    }

    public static void AWorldThatIsBackAfterARefusalIsAJump()
    {
        using var daemon = new Daemon(Isle);
        using var game = new Game(new FollowerOptions { Addresses = [daemon.Address], World = "isle" }).Connected();
        daemon.Configure("");
        game.RunUntil(ConnectionState.Refused);
        daemon.Configure(Isle);
        game.RunUntil(ConnectionState.Connected);
        Check.Equal(1, game.Jumps.Count);
    }

    public static void ANewWorldWithTheNameOfADeletedOneIsTakenUp()
    {
        using var daemon = new Daemon(Isle);
        daemon.Control("world", "create", "match", "--like", "isle");
        using var game = new Game(new FollowerOptions { Addresses = [daemon.Address], World = "match" }).Connected();
        var old = game.Frame();
        Check.Equal(1, old.OccurrenceCount);

        daemon.Control("world", "delete", "match");
        Check.That(!game.RunUntil(ConnectionState.Refused).HasClock);
        daemon.Control("world", "create", "match", "--paused");
        var first = game.RunUntil(now => now.HasClock);
        Check.That(first.JumpId != old.JumpId && first is { Date: null, OccurrenceCount: 0, TimeScale: 0 });
        var theirs = daemon.Clock("--world", "match");
        Check.Equal(theirs["day"].AsLong(), first.Day);
        Check.Near(theirs["phase"].AsDouble(), first.Phase);
    }

    public static void TheComponentIsEmptyUntilSetServerTime()
    {
        var (label, icon) = (new TMP_Text { text = "New Text" }, new Image());
        var clock = Enabled([], ("label", label), ("icon", icon));
        Shader.SetGlobalFloat(Shader.PropertyToID("_ShichenPhase"), -1);
        Send(clock, "Update");
        Check.Equal(("", false, -1f), (label.text, icon.enabled, Shader.GetGlobalFloat("_ShichenPhase")));

        clock.Follower!.SetServerTime(1_788_303_334, 0);
        Send(clock, "Update");
        Check.Equal(("酉（17时）", true), (label.text, icon.enabled));

        icon.enabled = false;
        Send(clock, "Update");
        Check.That(!icon.enabled, "an icon that the game hid stays hidden");
    }

    public static void TheComponentIsEmptyWhileItsWorldIsGone()
    {
        using var daemon = new Daemon(Isle);
        TMP_Text[] labels = [new(), new(), new()];
        Image[] icons = [new(), new()];
        var clock = Enabled(
            [daemon.Address], ("world", "isle"), ("label", labels[0]), ("dateLabel", labels[1]), ("phaseLabel", labels[2]), ("icon", icons[0]), ("phaseIcon", icons[1]));
        var underWay = 0;
        clock.OccurrenceBegan.AddListener(_ => underWay++);
        clock.OccurrenceEnded.AddListener(_ => underWay--);
        foreach (var (config, isShown) in new[] { (Isle, true), ("", false), (Isle, true) })
        {
            daemon.Configure(config);
            Check.Eventually(() => Send(clock, "Update") is null && icons[0].enabled == isShown);
            Check.That(labels.All(label => label.text.Length > 0 == isShown) && icons[1].enabled == isShown);
            Check.Equal(isShown ? 1 : 0, underWay);
        }

        Send(clock, "OnDisable");
    }
}
