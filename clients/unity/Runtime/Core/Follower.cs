#nullable enable

using System;
using System.Collections.Generic;
using System.Linq;
using System.Net.Security;
using System.Threading;

namespace Shichen
{
    /// <summary>
    /// Follows one world in one list of locales, until it is disposed. Call <see cref="Pump"/> from one thread;
    /// everything else is safe on any.
    /// </summary>
    /// <remarks>WebGL has no threads. There its reads also start calls and take their answers, which allocates but never waits.</remarks>
    public sealed class Follower : IDisposable
    {
        private readonly Shared shared = new();
#if UNITY_WEBGL && !UNITY_EDITOR
        private readonly Poller? session;
#else
        private readonly Session? session;
#endif
        private string? pumpedText;
        private Period? pumpedPeriod;
        private long? pumpedJumpId;
        private long? pumpedOccurrencesHash;
        private int isDisposed;

        /// <summary>Starts following in the background, and returns at once.</summary>
        /// <exception cref="ArgumentException">An address or a pinned certificate is malformed.</exception>
        public Follower(FollowerOptions options)
        {
            _ = options ?? throw new ArgumentNullException(nameof(options));
            var trust = new Trust(options.PinnedCertificates, options.ValidateCertificate);
            var endpoints = options.Addresses.Select(each => Endpoint.Parse(each, trust)).ToArray();
            if (endpoints.Length == 0)
            {
                shared.SetConnection(new Connection(ConnectionState.Disconnected, "", "no address was given"));
                return;
            }

            session = new(shared, endpoints, new Requests(options.World, options.Locales), options.LongestSilence);
            session.Start();
        }

        /// <summary>The minimap string changed. The first <see cref="Pump"/> fires it too.</summary>
        public event Action<string>? TextChanged;

        /// <summary>The part of the day, and so the icon, changed. The first <see cref="Pump"/> fires it too.</summary>
        public event Action<Period>? PeriodChanged;

        /// <summary>
        /// The occurrences under way, or their texts, changed: the reading has the new ones. The first <see cref="Pump"/>
        /// fires it too.
        /// </summary>
        public event Action<Reading>? OccurrencesChanged;

        /// <summary>Game time was discontinuous: snap whatever you ease yourself.</summary>
        public event Action? Jumped;

        /// <summary>The connection's state changed, or the address that it is connected to.</summary>
        public event Action<Connection>? ConnectionChanged;

        /// <summary>
        /// The clock at this instant, with no I/O, lock or allocation. Before the first contact it is the default
        /// clock with the built-in strings.
        /// </summary>
        public Reading Now => Latest.Tracker.ReadingAt(shared.Clock.Now);

        /// <summary>
        /// Whether the clock is the world's, and so may be drawn. It is from the first contact or <see cref="SetServerTime"/>
        /// on, also while the daemon is away. After a refusal it is not, until a daemon sends the world again.
        /// </summary>
        public bool HasClock => Latest.Tracker.HasClock;

        /// <summary>How the connection stands.</summary>
        public Connection Connection => Latest.Connection;

        internal Plan Plan => shared.Tracker.Plan;

        internal bool IsAtRest => shared.Tracker.RoundTripGap(shared.Clock.Now) is null;

        // In WebGL no thread brings the news. Each read looks for it, so that a game need not pump there either.
        private Shared Latest
        {
            get
            {
#if UNITY_WEBGL && !UNITY_EDITOR
                session?.Advance();
#endif
                return shared;
            }
        }

        /// <summary>
        /// Fires the events, on the calling thread, for what changed since the last call. Call it once a frame.
        /// It does no I/O, takes no lock and allocates nothing.
        /// </summary>
        /// <returns>The reading that the events were about.</returns>
        public Reading Pump()
        {
            while (shared.TakeConnectionChange() is { } connection)
            {
                ConnectionChanged?.Invoke(connection);
            }

            // Each is noted before its event, so that a handler that throws is not called again on every frame.
            var now = Now;
            var hasJumped = pumpedJumpId.HasValue && pumpedJumpId != now.JumpId;
            pumpedJumpId = now.JumpId;
            if (hasJumped)
            {
                Jumped?.Invoke();
            }

            if (pumpedText != now.Text)
            {
                pumpedText = now.Text;
                TextChanged?.Invoke(now.Text);
            }

            if (pumpedPeriod != now.Period)
            {
                pumpedPeriod = now.Period;
                PeriodChanged?.Invoke(now.Period);
            }

            var occurrencesHash = now.OccurrencesHash;
            if (pumpedOccurrencesHash != occurrencesHash)
            {
                pumpedOccurrencesHash = occurrencesHash;
                OccurrencesChanged?.Invoke(now);
            }

            return now;
        }

        /// <summary>
        /// The first server time at which the clock has reached a game minute, if nothing is changed by then. It makes no
        /// call, and looks past the forecast's reach.
        /// </summary>
        /// <param name="day">As in <see cref="Reading.Day"/>.</param>
        /// <param name="hour">From 0 to 23.</param>
        /// <param name="minute">From 0 to 59.</param>
        /// <returns>
        /// A time in UTC, rounded up to a tick. Null before the first contact and after a refusal; if the world never gets there
        /// in the years 1970 to 9999, as when it is paused; and if it got there before its plan starts, such as before a command.
        /// </returns>
        /// <exception cref="ArgumentOutOfRangeException">The hour or the minute is out of range.</exception>
        public DateTime? FindTime(long day, int hour = 0, int minute = 0)
        {
            if (hour is < 0 or > 23)
            {
                throw new ArgumentOutOfRangeException(nameof(hour), hour, "want an hour from 0 to 23");
            }

            if (minute is < 0 or > 59)
            {
                throw new ArgumentOutOfRangeException(nameof(minute), minute, "want a minute from 0 to 59");
            }

            var goal = new Instant(day, (hour * Nanos.Hour) + (minute * Nanos.Minute));
            return Latest.Tracker is { HasClock: true, Plan: { IsStandard: false } plan } ? plan.FindTime(goal) : null;
        }

        /// <summary>Gives the game's own SERVER_TIME to run on until the first contact. After that it does nothing.</summary>
        /// <param name="unixSeconds">Seconds since 1970, in UTC.</param>
        /// <param name="timezoneBiasMinutes">Minutes WEST of UTC: UTC+8 is -480.</param>
        /// <exception cref="ArgumentOutOfRangeException">The time or the bias cannot be a game server's.</exception>
        public void SetServerTime(long unixSeconds, int timezoneBiasMinutes)
        {
            if (unixSeconds is < 0 or > uint.MaxValue)
            {
                throw new ArgumentOutOfRangeException(
                    nameof(unixSeconds), unixSeconds, "want seconds since 1970, not milliseconds, that fit a uint");
            }

            if (timezoneBiasMinutes is < -840 or > 720 || timezoneBiasMinutes % 15 != 0)
            {
                throw new ArgumentOutOfRangeException(
                    nameof(timezoneBiasMinutes),
                    timezoneBiasMinutes,
                    "want minutes west of UTC, a multiple of 15 from -840 to 720; UTC+8 is -480");
            }

            shared.Update((tracker, now) => tracker.WithGameServerTime(unixSeconds * Nanos.Second, timezoneBiasMinutes, now));
        }

        /// <summary>
        /// Measures server time and subscribes again, or tries to reconnect, at once. Call it when the app
        /// resumes: its connection may have been lost meanwhile.
        /// </summary>
        public void Resync() => session?.Resync();

        /// <summary>Closes the connections, without waiting for the network. The clock can still be read.</summary>
        public void Dispose()
        {
            if (Interlocked.Exchange(ref isDisposed, 1) == 0)
            {
                session?.Dispose();
                shared.Close();
            }
        }
    }

    /// <summary>What a <see cref="Follower"/> follows. It is read once, when the follower is made.</summary>
    public sealed class FollowerOptions
    {
        /// <summary>
        /// Each is HOST:PORT or an http:// or https:// URL of a daemon's public port. They are tried in turn.
        /// With none, the follower runs the default clock and uses no network.
        /// </summary>
        public IReadOnlyList<string> Addresses { get; set; } = Array.Empty<string>();

        /// <summary>The world's name. Empty means "default".</summary>
        public string World { get; set; } = "";

        /// <summary>Language tags, best first.</summary>
        public IReadOnlyList<string> Locales { get; set; } = Array.Empty<string>();

        /// <summary>
        /// The SHA-256 of each certificate that a daemon may show, as `openssl x509 -fingerprint -sha256` prints it. With any,
        /// only these are trusted, whoever signed them and whatever their names and dates, and each address must be https://.
        /// In WebGL the browser alone judges certificates.
        /// </summary>
        public IReadOnlyList<string> PinnedCertificates { get; set; } = Array.Empty<string>();

        /// <summary>
        /// Judges an https:// daemon's certificate, on a network thread, once it has matched any pins. Null: the pins or the
        /// platform do. In Unity the chain that it gets never builds, so pin a private certificate instead.
        /// </summary>
        public RemoteCertificateValidationCallback? ValidateCertificate { get; set; }

        /// <summary>A follower at rest makes no calls, so only the silence of its stream shows that the daemon is gone.</summary>
        /// <remarks>In WebGL, a plan has this long to arrive.</remarks>
        internal long LongestSilence { get; set; } = 45 * Nanos.Second;
    }
}
