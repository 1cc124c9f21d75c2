#nullable enable

using System;
using System.Threading;

namespace Shichen
{
    /// <summary>An instant on the device, with its sleep counted.</summary>
    internal readonly struct DeviceTime
    {
        public DeviceTime(long at, long assumedSleep)
        {
            At = at;
            AssumedSleep = assumedSleep;
        }

        public long At { get; }

        /// <summary>How much of the time was inferred from the wall clock, and so may be wrong. It only grows.</summary>
        public long AssumedSleep { get; }
    }

    /// <summary>
    /// A monotonic clock that goes on while the device sleeps. Stopwatch does so only on Windows. Elsewhere, when the
    /// wall clock leaps ahead of it, that is taken for sleep. Any thread may read it, with no lock.
    /// </summary>
    internal sealed class DeviceClock
    {
        // A smaller gap is more likely a correction of the wall clock. If it was sleep, the next heartbeat shows that.
        private const long ShortestSleep = 2 * Nanos.Second;

        private static readonly bool StopwatchCountsSleep = Environment.OSVersion.Platform == PlatformID.Win32NT;

        // The wall clock minus the monotonic clock, at the last look.
        private long wallOffset;
        private long slept;

        public DeviceClock(long monotonic, long wall) => wallOffset = wall - monotonic;

        public DeviceTime Now =>
            StopwatchCountsSleep ? new DeviceTime(Nanos.Monotonic(), 0) : Observe(Nanos.Monotonic(), Nanos.Wall());

        public DeviceTime Observe(long monotonic, long wall)
        {
            var offset = wall - monotonic;
            var gap = offset - Interlocked.Exchange(ref wallOffset, offset);
            var assumedSleep = Interlocked.Add(ref slept, gap > ShortestSleep ? gap : 0);
            return new DeviceTime(monotonic + assumedSleep, assumedSleep);
        }
    }
}
