using System.Runtime.CompilerServices;

namespace Shichen.Tests;

/// <summary>A game's main loop: it pumps a follower, and keeps every frame and event.</summary>
internal sealed class Game : IDisposable
{
    private readonly int mainThread = Environment.CurrentManagedThreadId;
    private bool hasEventOffThread;

    public Game(params string[] addresses)
        : this(new FollowerOptions { Addresses = addresses })
    {
    }

    public Game(FollowerOptions options)
    {
        Follower = new Follower(options);
        Follower.TextChanged += text => Note(Texts, text);
        Follower.PeriodChanged += period => Note(Periods, period);
        Follower.ConnectionChanged += connection => Note(States, connection.State);
        Follower.Jumped += () => Note(Jumps, Frames.Count);
    }

    public Follower Follower { get; }

    public List<Reading> Frames { get; } = [];

    public List<string> Texts { get; } = [];

    public List<Period> Periods { get; } = [];

    public List<ConnectionState> States { get; } = [];

    public List<int> Jumps { get; } = [];

    public Reading Frame()
    {
        Frames.Add(Follower.Pump());
        Check.That(!hasEventOffThread);
        return Frames.Last();
    }

    public Reading RunUntil(Func<Reading, bool> holds, [CallerArgumentExpression(nameof(holds))] string what = "")
    {
        Check.Eventually(() => holds(Frame()), what);
        return Frames.Last();
    }

    public Reading RunUntil(ConnectionState state)
    {
        RunUntil(_ => States.LastOrDefault() == state, $"the state is {state}");
        return Frame();
    }

    /// <summary>Until its series of round trips is over.</summary>
    public void RunUntilAtRest() => RunUntil(_ => Follower.IsAtRest);

    /// <summary>Connects, and forgets the frames and jumps that came before.</summary>
    public Game Connected()
    {
        RunUntil(ConnectionState.Connected);
        Frames.Clear();
        Jumps.Clear();
        return this;
    }

    /// <summary>Until the follower's time lies between two of the daemon's own answers.</summary>
    public void RunUntilInStepWith(Daemon daemon) => Check.Eventually(() =>
    {
        var slack = TimeSpan.FromMilliseconds(100);
        var (before, shown, after) = (daemon.ServerTime(), Frame().ServerTime, daemon.ServerTime());
        return before - slack <= shown && shown <= after + slack;
    });

    public void CheckRanSmoothly()
    {
        Check.Equal(0, Jumps.Count);
        var times = Frames.Select(frame => (frame.Day, frame.Phase)).ToList();
        Check.That(times.SequenceEqual(times.OrderBy(time => time)), "time never goes back");
    }

    public void Dispose() => Follower.Dispose();

    private void Note<T>(List<T> events, T value)
    {
        hasEventOffThread |= Environment.CurrentManagedThreadId != mainThread;
        events.Add(value);
    }
}
