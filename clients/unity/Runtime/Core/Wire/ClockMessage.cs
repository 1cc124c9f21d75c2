#nullable enable

using System;
using System.IO;

namespace Shichen
{
    /// <summary>The fields of shichen.v1.Clock that a follower cannot work out itself.</summary>
    internal sealed class ClockMessage
    {
        // Far past any world's. They keep the arithmetic of a frame from overflowing, whatever a daemon says.
        private const long MaxDays = 10_000_000_000_000;
        private const double FastestRate = 1e9;

        public string World { get; set; } = "";

        public string Text { get; set; } = "";

        public string BranchName { get; set; } = "";

        public long Day { get; set; }

        public double Phase { get; set; }

        public long ServerTime { get; set; }

        public double TimeScale { get; set; }

        public ulong JumpId { get; set; }

        public ulong Revision { get; set; }

        public long? NextChangeTime { get; set; }

        public static ClockMessage Read(ProtoReader reader)
        {
            var clock = new ClockMessage();
            while (reader.Next())
            {
                switch (reader.Field)
                {
                    case 1: clock.World = reader.AsString(); break;
                    case 3: clock.Text = reader.AsString(); break;
                    case 5: clock.BranchName = reader.AsString(); break;
                    case 8: clock.Day = reader.AsInt64(); break;
                    case 9: clock.Phase = reader.AsDouble(); break;
                    case 16: clock.ServerTime = reader.AsNanos(); break;
                    case 18: clock.TimeScale = Math.Min(reader.AsDouble(), FastestRate); break;
                    case 20: clock.JumpId = reader.AsUInt64(); break;
                    case 21: clock.Revision = reader.AsUInt64(); break;
                    case 22: clock.NextChangeTime = reader.AsNanos(); break;
                }
            }

            return clock.Phase is >= 0 and < 1 && clock.TimeScale >= 0 && clock.Day is > -MaxDays and < MaxDays
                ? clock
                : throw new InvalidDataException("the answer is malformed: its day, phase or rate is out of range");
        }
    }
}
