#nullable enable

using System;

namespace Shichen
{
    /// <summary>Where a world's events stand at one instant. It never changes, so any thread may read it. The default has none.</summary>
    internal readonly struct EventState
    {
        // Null in a world with no events.
        private readonly EventCachePool? caches;
        private readonly Timeline timeline;
        private readonly UnixTime serverTime;

        // Since game time zero.
        private readonly long minute;

        public EventState(EventCachePool? caches, long minute, Timeline timeline, UnixTime serverTime)
        {
            this.caches = caches;
            this.minute = minute;
            this.timeline = timeline;
            this.serverTime = serverTime;
        }

        public int UnderWayCount => Summary.Count;

        /// <summary>It differs when the ids or the texts of those under way do, and is 0 while there are none.</summary>
        public long UnderWayHash => Summary.Hash;

        private (int Count, long Hash) Summary
        {
            get
            {
                if (caches is null)
                {
                    return (0, 0);
                }

                using var loan = caches.Borrow();
                var underWay = loan.Cache.UnderWayAt(minute);
                return (underWay.Count, underWay.Hash);
            }
        }

        public EventState At(long otherMinute) => new(caches, otherMinute, timeline, serverTime);

        public bool IsUnderWay(OccurrenceId id) => caches?.Schedule.IsUnderWay(id, minute) ?? false;

        public Occurrence UnderWay(int index)
        {
            if (caches != null)
            {
                using var loan = caches.Borrow();
                if (index >= 0 && index < loan.Cache.UnderWayAt(minute).Count)
                {
                    return loan.Cache.UnderWay(index, minute, timeline, serverTime);
                }
            }

            throw new ArgumentOutOfRangeException(nameof(index), index, "want an index from 0 to under OccurrenceCount");
        }

        public Occurrence? UnderWayOf(string name)
        {
            if (caches?.Schedule.IndexOf(name) is not { } eventIndex)
            {
                return null;
            }

            using var loan = caches.Borrow();
            return loan.Cache.UnderWayAt(minute).IndexOfEvent(eventIndex) is { } index ? loan.Cache.UnderWay(index, minute, timeline, serverTime) : null;
        }

        public Occurrence? NextOf(string name) => caches?.Schedule.IndexOf(name) is { } eventIndex ? Next(eventIndex) : null;

        /// <summary>With no `eventIndex`, it is of any event.</summary>
        public Occurrence? Next(int? eventIndex = null)
        {
            if (caches is null)
            {
                return null;
            }

            using var loan = caches.Borrow();
            return loan.Cache.Next(eventIndex, minute, timeline, serverTime);
        }
    }
}
