# Completion for cpabe and its classic commands. The program itself says what may come next.
# Load it from your profile:  . 'C:\path\to\cpabe.ps1'

$programs = 'cpabe', 'cpabe-setup', 'cpabe-keygen', 'cpabe-enc', 'cpabe-dec'
Register-ArgumentCompleter -Native -CommandName ($programs + ($programs -replace '$', '.exe')) -ScriptBlock {
    param($word, $command, $cursor)
    $before = @($command.CommandElements | Where-Object { $_.Extent.EndOffset -lt $cursor } |
            ForEach-Object { $_.Extent.Text })
    # Every version of PowerShell can pass an empty word this way.
    $PSNativeCommandArgumentPassing = 'Legacy'
    $last = if ($word) { $word } else { '""' }
    $kind, $lines = cpabe __complete @before $last 2>$null
    # With no answer, PowerShell completes the names of files.
    if ($kind -ne 'words') { return }
    $option = if ($word -match '^--[^=]*=') { $Matches[0] } else { '' }
    foreach ($line in $lines) {
        $text, $help = $line -split "`t"
        [System.Management.Automation.CompletionResult]::new($option + $text, $text, 'ParameterValue', "$help ")
    }
}
Remove-Variable programs
