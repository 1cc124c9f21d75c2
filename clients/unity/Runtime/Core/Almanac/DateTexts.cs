#nullable enable

using System;

namespace Shichen
{
    /// <summary>The texts that the daemon sent for some consecutive dates, and a plainer one for any other.</summary>
    internal sealed class DateTexts
    {
        public static readonly DateTexts None = new(0, 0, Array.Empty<string>());

        private readonly long firstDay;
        private readonly string[] texts;

        // Frames ask for the same date all day. Any thread may replace it, since it holds what it was made from.
        private volatile JoinedText? lastJoined;

        public DateTexts(ulong id, long firstDay, string[] texts)
        {
            Id = id;
            this.firstDay = firstDay;
            this.texts = texts;
        }

        public ulong Id { get; }

        public string TextOf(long gameDay, long year, string month, int day)
        {
            // The first day may be any number, so it takes part in no sum until it is known to be near.
            if (firstDay <= gameDay && firstDay > gameDay - texts.Length)
            {
                return texts[gameDay - firstDay];
            }

            var joined = lastJoined;
            if (joined is null || joined.Parts != (year, month, day))
            {
                joined = new JoinedText(year, month, day);
                lastJoined = joined;
            }

            return joined.Text;
        }

        private sealed class JoinedText
        {
            public JoinedText(long year, string month, int day)
            {
                Parts = (year, month, day);
                Text = FormattableString.Invariant($"{day} {month} {year}");
            }

            public (long Year, string Month, int Day) Parts { get; }

            public string Text { get; }
        }
    }
}
