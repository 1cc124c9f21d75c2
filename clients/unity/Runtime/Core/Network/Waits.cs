#nullable enable

using System;
using System.Threading;

namespace Shichen
{
    /// <summary>Ends a thread's sleep early. A signal that comes while it is awake ends its next sleep.</summary>
    internal sealed class WakeSignal
    {
        private readonly object gate = new();
        private bool isSet;

        public void Set()
        {
            lock (gate)
            {
                isSet = true;
                Monitor.Pulse(gate);
            }
        }

        public void SleepUntil(long monotonic)
        {
            lock (gate)
            {
                if (!isSet)
                {
                    Monitor.Wait(gate, Nanos.ToTimeout(monotonic - Nanos.Monotonic()));
                }

                isSet = false;
            }
        }
    }

    /// <summary>Keeps UIs that lost the daemon together from returning together.</summary>
    internal sealed class Jitter
    {
        // Mono seeds from the tick count, which followers started together share.
        private readonly Random random = new(Guid.NewGuid().GetHashCode());

        /// <summary>A monotonic time between half and all of the span from now.</summary>
        public long Within(long span) => Nanos.Monotonic() + (long)(span * (0.5 + (random.NextDouble() / 2)));
    }
}
