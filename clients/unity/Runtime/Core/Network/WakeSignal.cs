#nullable enable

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
}
