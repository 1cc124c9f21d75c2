#nullable enable

using System;

namespace Shichen
{
    /// <summary>Tells an occurrence from every other of its world. It is no string, so that reading it allocates nothing.</summary>
    public readonly struct OccurrenceId : IEquatable<OccurrenceId>
    {
        // A default OccurrenceId has none.
        private readonly string? eventName;

        internal OccurrenceId(string eventName, long day)
        {
            this.eventName = eventName;
            Day = day;
        }

        internal string EventName => eventName ?? "";

        internal long Day { get; }

        /// <summary>Whether they are of the same event and game day.</summary>
        public static bool operator ==(OccurrenceId left, OccurrenceId right) => left.Equals(right);

        /// <summary>Whether their events or game days differ.</summary>
        public static bool operator !=(OccurrenceId left, OccurrenceId right) => !left.Equals(right);

        /// <inheritdoc/>
        public bool Equals(OccurrenceId other) => Day == other.Day && EventName == other.EventName;

        /// <inheritdoc/>
        public override bool Equals(object? obj) => obj is OccurrenceId other && Equals(other);

        /// <inheritdoc/>
        public override int GetHashCode() => EventName.GetHashCode() ^ Day.GetHashCode();

        /// <summary>As the daemon writes it, such as "night-market/412". This allocates.</summary>
        public override string ToString() => FormattableString.Invariant($"{EventName}/{Day}");
    }
}
