using System.Diagnostics;
using System.Net;
using System.Net.Sockets;

namespace Shichen.Tests;

/// <summary>The real daemon on loopback, with a folder of its own.</summary>
internal sealed class Daemon : IDisposable
{
    private const int FirstPort = 24_000;
    private const int PortCount = 1_000;

    private static readonly string Binary = Environment.GetEnvironmentVariable("SHICHEN_BIN")
        ?? throw new InvalidOperationException("set SHICHEN_BIN to the daemon's path");

    private static int portsTried = new Random().Next(PortCount);

    private readonly DirectoryInfo folder = Directory.CreateDirectory(Path.Combine(Path.GetTempPath(), $"shichen-unity-{Guid.NewGuid()}"));
    private Process? process;

    /// <summary>The config may go on with keys of [server], and then with tables of its own.</summary>
    public Daemon(string config = "", params (string Name, string Text)[] files)
    {
        folder.CreateSubdirectory("locales");
        Array.ForEach(files, file => Write(file.Name, file.Text));
        Configure(config);
        Start();
    }

    public string Address { get; } = $"127.0.0.1:{FreePort()}";

    public string AdminAddress { get; private set; } = "";

    public void Start()
    {
        var listening = new TaskCompletionSource<string>();
        var log = "";
        process = Command.Start(Binary, "serve", "--config", Path.Combine(folder.FullName, "shichen.toml"), "--log-format", "json");
        process.ErrorDataReceived += (_, line) =>
        {
            log += line.Data + "\n";
            if (line.Data is null)
            {
                listening.TrySetException(new InvalidOperationException($"the daemon ended:\n{log}"));
            }
            else if (line.Data.Contains("\"admin\":"))
            {
                listening.TrySetResult(Json.Parse(line.Data)["admin"].Text);
            }
        };
        process.BeginErrorReadLine();
        Check.That(listening.Task.Wait(Check.Deadline), "the daemon listens in time");
        AdminAddress = listening.Task.Result;
    }

    public void Kill()
    {
        process?.Kill();
        process?.WaitForExit();
        process?.Dispose();
        process = null;
    }

    /// <summary>A running daemon reloads it.</summary>
    public void Configure(string config) => Write("shichen.toml", $"""
        admin.listen = "127.0.0.1:0"
        state.dir = "state"
        locales.dir = "locales"
        [server]
        listen = "{Address}"
        {config}
        """);

    public void Write(string name, string text)
    {
        var path = Path.Combine(folder.FullName, name);
        Directory.CreateDirectory(Path.GetDirectoryName(path)!);
        File.WriteAllText(path, text);
    }

    public string Control(params string[] command) => Command.Run(Binary, [.. command, "--addr", AdminAddress]);

    /// <summary>The daemon's own answer, by a way that shares no code with the follower.</summary>
    public Json Clock(params string[] options) => Json.Parse(Command.Run(Binary, ["now", "--json", "--addr", Address, .. options]));

    /// <summary>Likewise, its clocks at the coming changes.</summary>
    public List<Json> Forecast(params string[] options) =>
        Json.Parse(Command.Run(Binary, ["forecast", "--json", "--addr", Address, .. options]))["clocks"].Children;

    /// <summary>Likewise, its answer to ListOccurrences.</summary>
    public List<Json> Occurrences(string query) => Json.Parse(Get($"http://{Address}/v1/occurrences?{query}"))["occurrences"].Children;

    /// <summary>Likewise, its answer to FindTime.</summary>
    public UnixTime? When(string query) => Json.Parse(Get($"http://{Address}/v1/when?{query}")).Find("serverTime")?.AsUnixTime();

    public DateTime ServerTime() => Clock()["serverTime"].AsUtc();

    public long Subscribers() => Json.Parse(Control("status", "--json"))["subscribers"].AsLong();

    public double Calls() => Metric("shichen_public_requests_total");

    public double Metric(string name)
    {
        var lines = Get($"http://{AdminAddress}/metrics").Split('\n');
        return double.Parse(lines.Single(line => line.StartsWith($"{name} ", StringComparison.Ordinal)).Substring(name.Length));
    }

    public void Dispose()
    {
        Kill();
        folder.Delete(true);
    }

    private static string Get(string url)
    {
        using var http = new HttpClient(new HttpClientHandler { UseProxy = false });
        return http.GetStringAsync(url).Result;
    }

    // Below the ports that the system hands out, and each in turn, so that nobody is given it while the daemon restarts.
    private static int FreePort()
    {
        for (var tries = 1; ; tries++)
        {
            using var socket = new Socket(AddressFamily.InterNetwork, SocketType.Stream, ProtocolType.Tcp);
            var port = FirstPort + (Interlocked.Increment(ref portsTried) % PortCount);
            try
            {
                socket.Bind(new IPEndPoint(IPAddress.Loopback, port));
                return port;
            }
            catch (SocketException) when (tries < 20)
            {
                // It is taken.
            }
        }
    }
}
