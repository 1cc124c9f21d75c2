#nullable enable

using System.Collections.Generic;
using System.Linq;

namespace Shichen
{
    /// <summary>Reads shichen.v1.Labels.</summary>
    internal static class LabelsMessage
    {
        private const int PeriodCount = 4;

        public static Labels Read(ProtoReader reader)
        {
            var id = 0UL;
            var branchNames = new List<string>();
            var labels = new List<(int Start, string[] Texts)>();
            while (reader.Next())
            {
                switch (reader.Field)
                {
                    case 1: id = reader.AsUInt64(); break;
                    case 2: branchNames.AddWithinLimit(reader.AsString(), Labels.BranchCount, "branch names"); break;
                    case 3: labels.AddWithinLimit(ReadLabel(reader.AsMessage()), GameTime.MinutesPerDay, "labels"); break;
                }
            }

            if (branchNames.Count != Labels.BranchCount)
            {
                throw ProtoReader.Malformed("other than twelve branch names");
            }

            var starts = labels.Select(label => label.Start).ToArray();
            var isRising = starts.Zip(starts.Skip(1), (earlier, later) => earlier < later).All(rises => rises);
            if (starts.Length == 0 || starts[0] != 0 || !isRising)
            {
                throw ProtoReader.Malformed("labels that are not in order from midnight on");
            }

            return new Labels(id, branchNames.ToArray(), starts, labels.Select(label => label.Texts).ToArray());
        }

        private static (int Start, string[] Texts) ReadLabel(ProtoReader reader)
        {
            var start = 0;
            var texts = new List<string>();
            while (reader.Next())
            {
                switch (reader.Field)
                {
                    case 1: start = (int)reader.AsInt64(0, GameTime.MinutesPerDay - 1); break;
                    case 2: texts.AddWithinLimit(reader.AsString(), PeriodCount, "texts in a label"); break;
                }
            }

            return texts.Count is 1 or PeriodCount ? (start, texts.ToArray()) : throw ProtoReader.Malformed("a label with neither one text nor four");
        }
    }
}
