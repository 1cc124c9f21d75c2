using TMPro;
using UnityEngine;
using UnityEngine.Networking;
using static Shichen.Tests.Components;

namespace Shichen.Tests;

/// <summary>The package as a WebGL player has it, against the real daemon.</summary>
internal static class WebGLTests
{
    private const string Allowed = "allowed_origins = [\"https://game.example.com\"]\n";
    private const string Calendar = "calendar.months = [{ name = \"Thaw\", days = 30 }]\n";

    [Waits]
    public static void TheComponentFollowsACommandAndAnOutage()
    {
        using var daemon = new Daemon($"{Allowed}[clock]\n{Calendar}");
        daemon.Control("set", "12:00");
        TMP_Text label = new(), date = new();
        var clock = Enabled([daemon.Address], ("label", label), ("dateLabel", date), ("setShaderGlobals", false));
        RunUntil(() => label.text == "Hour of the Horse (12h)" && date.text.Contains("Thaw"));

        daemon.Control("set", "19:00");
        RunUntil(() => label.text == "Hour of the Dog (19h)");

        // The transition goes on while the daemon is away.
        var revision = clock.Follower!.Plan.Revision;
        daemon.Control("set", "22:00", "--over", "4s");
        RunUntil(() => clock.Follower.Plan.Revision != revision);
        daemon.Kill();
        RunUntil(() => label.text == "Hour of the Pig (22h)" && clock.Follower.Connection.State == ConnectionState.Disconnected);
        Check.That(date.text.Contains("Thaw") && Debug.Logged.Any(line => line.Contains($"Disconnected ({daemon.Address})")));

        daemon.Start();
        daemon.Control("set", "06:00");
        RunUntil(() => label.text == "Hour of the Rabbit (6h)" && clock.Follower.Connection.State == ConnectionState.Connected);
        Send(clock, "OnApplicationPause", false);
        Send(clock, "Update");
        Send(clock, "OnDisable");
        Check.That(RequestsTo(daemon.Address).All(request => request.IsDisposed));

        void RunUntil(Func<bool> holds) => Check.Eventually(() => Send(clock, "Update") is null && holds());
    }

    [Waits]
    public static void ItFetchesThePlanOnlyWhenThatHasChanged()
    {
        using var daemon = new Daemon($"{Allowed}[clock]\n{Calendar}");
        using var game = new Game(daemon.Address).Connected();
        game.RunUntil(_ => Calls(daemon, "GetClock") >= 3);
        game.RunUntilInStepWith(daemon);
        Check.Equal(1, Calls(daemon, "GetPlan"));

        daemon.Kill();
        game.RunUntil(ConnectionState.Disconnected);
        daemon.Start();
        game.RunUntil(ConnectionState.Connected);
        Check.Equal(1, Calls(daemon, "GetPlan"));

        daemon.Control("pause");
        game.RunUntil(now => now.TimeScale == 0);
        Check.Equal(2, Calls(daemon, "GetPlan"));
    }

    [Waits]
    public static void ItFollowsAStepOfServerTime()
    {
        using var daemon = new Daemon(Allowed);
        using var game = new Game(daemon.Address).Connected();
        daemon.Control("report", "--time", "1700006400", "--bias", "0");
        game.RunUntil(now => now.ServerTime.Year == 2023);
        game.RunUntilInStepWith(daemon);
    }

    // The days pass so fast that a forecast holds less than a real minute of them.
    [Waits]
    public static void ItRenewsAForecastBeforeThatRunsOut()
    {
        using var daemon = new Daemon($"{Allowed}[clock]\n{Calendar}");
        daemon.Control("advance", "1000000d", "--over", "10m");
        using var game = new Game(daemon.Address).Connected();
        var first = game.Follower.Plan;
        var renewed = game.RunUntil(_ => game.Follower.Plan != first);
        Check.That(game.Follower.Plan.Revision == first.Revision && first.ReadingAt(Nanos.FromUtc(renewed.ServerTime)).Date is not null);
    }

    [Waits]
    public static void ItPassesASilentAddressAndFailsOver()
    {
        using var silent = new LoopbackServer(LoopbackServer.StaySilent);
        using Daemon first = new(Allowed), second = new(Allowed);
        using var alone = new Game(silent.Address);
        using var game = new Game(silent.Address, first.Address, second.Address);
        game.RunUntil(_ => !alone.Frame().HasClock && game.States.Count > 0 && alone.States.Count > 0);
        Check.Equal("timed out: no answer to GetServerTime within 5 s", alone.Follower.Connection.Reason);
        Check.Equal((ConnectionState.Connected, first.Address), (game.States.Single(), game.Follower.Connection.Address));

        first.Kill();
        game.RunUntil(_ => game.Follower.Connection is { State: ConnectionState.Connected } connection && connection.Address == second.Address);
    }

    [Waits]
    public static void AMissingOriginIsNamedAndItBacksOff()
    {
        using var daemon = new Daemon();
        var started = Nanos.Monotonic();
        using var game = new Game(daemon.Address);
        Check.That(!game.RunUntil(ConnectionState.Disconnected).HasClock);
        Check.That(game.Follower.Connection.Reason.EndsWith("server.allowed_origins lacks \"https://game.example.com\"", StringComparison.Ordinal));

        // The shortest pauses are 0.1, 0.2, 0.4 and 0.8 s.
        game.RunUntil(_ => Calls(daemon, "GetServerTime") >= 5);
        Check.That(Nanos.Monotonic() - started >= 1_500 * Nanos.Millisecond);
        daemon.Configure(Allowed);
        Check.That(game.RunUntil(ConnectionState.Connected).HasClock);
    }

    [Waits]
    public static void AWorldThatIsGoneIsRefusedUntilItIsBack()
    {
        const string Isle = Allowed + "[worlds.isle]\nfrozen_at = \"12:00\"";
        using var daemon = new Daemon(Isle);
        using var game = new Game(new FollowerOptions { Addresses = [daemon.Address], World = "isle" }).Connected();
        daemon.Configure(Allowed);
        Check.That(!game.RunUntil(ConnectionState.Refused).HasClock && game.Follower.Connection.Reason.Contains("isle"));
        daemon.Configure(Isle);
        Check.That(game.RunUntil(ConnectionState.Connected) is { HasClock: true, Hour: 12 });
    }

    public static void AGameThatOnlyReadsGetsTheClockAndAFrameWithNoCallAllocatesNothing()
    {
        using var daemon = new Daemon(Allowed);
        using var follower = new Follower(new FollowerOptions { Addresses = [daemon.Address] });
        Check.Eventually(() => follower.HasClock);
        Action frame = () => follower.Pump();
        Check.Eventually(() => RequestsTo(daemon.Address).All(request => request.IsDisposed) & Allocations.During(frame) == 0);

        follower.Dispose();
        var calls = RequestsTo(daemon.Address).Count();
        follower.Resync();
        Check.That(follower.Pump().HasClock && RequestsTo(daemon.Address).Count() == calls);
    }

    public static void AProxysAnswerIsExplained()
    {
        const string Cors = "Access-Control-Allow-Origin: https://game.example.com\r\nAccess-Control-Allow-Headers: content-type, x-grpc-web\r\n";
        using var proxy = new LoopbackServer(client =>
        {
            var status = client.ReadByte() == 'O' ? "200 OK" : "502 Bad Gateway";
            var answer = Answers.Ascii($"HTTP/1.1 {status}\r\n{Cors}Connection: close\r\nContent-Length: 0\r\n\r\n");
            client.Write(answer, 0, answer.Length);
            LoopbackServer.StaySilent(client);
        });
        using var game = new Game(proxy.Address);
        game.RunUntil(_ => game.Follower.Connection.Reason == "the answer is HTTP 502: a proxy cannot reach the daemon");
    }

    public static void APlayerThatForbidsHttpSaysSo()
    {
        using var server = new LoopbackServer(LoopbackServer.StaySilent);
        UnityWebRequest.ForbidsHttp = true;
        using var follower = new Follower(new FollowerOptions { Addresses = [server.Address] });
        var connection = follower.Connection;
        UnityWebRequest.ForbidsHttp = false;
        Check.Equal((ConnectionState.Disconnected, "Insecure connection not allowed"), (connection.State, connection.Reason));
        Check.That(RequestsTo(server.Address).All(request => request.IsDisposed));
    }

    private static IEnumerable<UnityWebRequest> RequestsTo(string address) => UnityWebRequest.Made.Where(request => request.url.Contains($"/{address}/"));

    private static int Calls(Daemon daemon, string method) => RequestsTo(daemon.Address).Count(request => Path.GetFileName(request.url) == method);
}
