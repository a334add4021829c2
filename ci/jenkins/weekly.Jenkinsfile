// Tunes on a winnow cluster, publishes the DB, and runs rocMLIR's sweeps. The agent needs no GPU.
// Put your own stage that builds rocMLIR in build/ before these.
// A stage that fails makes the build fail, and leaves the others running.
pipeline {
  agent any
  triggers { cron('H 0 * * 6') }
  parameters {
    string(name: 'JOB', defaultValue: 'weekly.toml', description: 'What to tune')
    string(name: 'DB', defaultValue: 'mlir', description: 'The name to publish under')
    string(name: 'MLIR_BUILD', defaultValue: '/opt/rocmlir/build', description: 'On the workers')
  }
  environment {
    WINNOW_ACCESS = credentials('winnow-weekly')  // A secret file, issued with --may-publish.
    // A job's first build does not put its parameters in the environment.
    JOB = "${params.JOB}"
    DB = "${params.DB}"
    MLIR_BUILD = "${params.MLIR_BUILD}"
  }
  stages {
    stage('Tune') {
      steps {
        catchError(stageResult: 'FAILURE', catchInterruptions: false) {
          sh 'winnow tune "$JOB" --publish "$DB"'
          sh 'winnow fetch "$DB" --out db.json'
          archiveArtifacts 'db.json'
        }
      }
    }
    stage('Sweeps') {
      matrix {
        axes { axis { name 'CHIP'; values 'gfx942', 'gfx950', 'gfx1201' } }
        stages {
          stage('Sweep') {
            steps {
              catchError(stageResult: 'FAILURE', catchInterruptions: false) {
                sh 'winnow parameter-sweeps conv_structure --arch "$CHIP" --mlir-build-dir "$MLIR_BUILD" -q --junit "conv-$CHIP.xml"'
              }
              catchError(stageResult: 'FAILURE', catchInterruptions: false) {
                sh 'winnow parameter-sweeps perf_config --arch "$CHIP" --mlir-build-dir "$MLIR_BUILD" -q --junit "perf-$CHIP.xml"'
              }
              sh 'winnow attention-sweeps --arch "$CHIP" --mlir-build-dir "$MLIR_BUILD" -q --junit "attention-$CHIP.xml"'
            }
            post { always { junit "*-${env.CHIP}.xml" } }
          }
        }
      }
    }
  }
}
