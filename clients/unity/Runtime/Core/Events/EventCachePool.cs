#nullable enable

using System;
using System.Threading;

namespace Shichen
{
    /// <summary>
    /// Lends a schedule's cache to one thread at a time. A thread that finds it taken does not wait: it goes on to a
    /// spare pool, which is made the first time that this happens.
    /// </summary>
    internal sealed class EventCachePool
    {
        private readonly EventCache cache;
        private EventCachePool? spare;
        private int isLent;

        public EventCachePool(Schedule schedule)
        {
            Schedule = schedule;
            cache = new EventCache(schedule);
        }

        public Schedule Schedule { get; }

        public Loan Borrow()
        {
            if (Interlocked.Exchange(ref isLent, 1) == 0)
            {
                return new Loan(this);
            }

            if (Volatile.Read(ref spare) is null)
            {
                Interlocked.CompareExchange(ref spare, new EventCachePool(Schedule), null);
            }

            return spare!.Borrow();
        }

        public readonly struct Loan : IDisposable
        {
            private readonly EventCachePool pool;

            public Loan(EventCachePool pool) => this.pool = pool;

            public EventCache Cache => pool.cache;

            public void Dispose() => Volatile.Write(ref pool.isLent, 0);
        }
    }
}
