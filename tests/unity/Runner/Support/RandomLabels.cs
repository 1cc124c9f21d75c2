namespace Shichen.Tests;

/// <summary>Valid labels, and the strings that they must give.</summary>
internal sealed class RandomLabels
{
    private static readonly Period[] PeriodsInOrder = [Period.Morning, Period.Day, Period.Dusk, Period.Night];

    private readonly List<(int Start, List<string> Texts)> labels = [];

    public RandomLabels(Random random)
    {
        BranchNames = random.ListOf(Labels.BranchCount, Labels.BranchCount, random.Text);
        var message = new ProtoWriter();
        BranchNames.ForEach(name => message.Text(2, name));
        for (var start = 0; start < GameTime.MinutesPerDay; start += (int)random.Between(1, 600))
        {
            var count = random.OneOf(1, PeriodsInOrder.Length);
            var texts = random.ListOf(count, count, random.Text);
            labels.Add((start, texts));
            var label = new ProtoWriter().Number(1, start);
            texts.ForEach(text => label.Text(2, text));
            message.Delimited(3, label.ToArray());
        }

        Response = new ProtoWriter().Delimited(2, message.ToArray()).ToArray();
    }

    /// <summary>As a part of WatchPlan.</summary>
    public byte[] Response { get; }

    public List<string> BranchNames { get; }

    public static Period RandomPeriod(Random random) => random.OneOf(PeriodsInOrder);

    public string Text(int minute, Period period)
    {
        var texts = labels.Last(label => label.Start <= minute).Texts;
        return texts.Count == 1 ? texts[0] : texts[Array.IndexOf(PeriodsInOrder, period)];
    }
}
